#include "redkite/base/log.hpp"

#include <array>

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace rk::log {
namespace {

spdlog::level::level_enum spdlog_level(Level level) {
  using namespace spdlog::level;
  return std::array{trace, debug, info, warn, off}[static_cast<size_t>(level)];
}

void use_sink(spdlog::logger& logger, spdlog::sink_ptr sink) {
  logger.sinks() = {std::move(sink)};
  logger.set_pattern("%P %Y-%m-%d %H:%M:%S.%e %l: %v");
  logger.flush_on(spdlog::level::trace);
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("redkite");
    use_sink(made, std::make_shared<spdlog::sinks::stdout_sink_mt>());
    return made;
  }();
  return instance;
}

}  // namespace

void set_level(Level level) { logger().set_level(spdlog_level(level)); }

void send_to_file(const std::string& path) {
  use_sink(logger(), std::make_shared<spdlog::sinks::basic_file_sink_mt>(path));
}

void write(Level level, fmt::string_view format, fmt::format_args values) {
  if (!logger().should_log(spdlog_level(level))) return;
  std::string line;
  for (const unsigned char c : fmt::vformat(format, values)) {
    if (c < ' ' || c == 0x7f) {
      line += fmt::format("\\x{:02x}", c);
    } else {
      line += static_cast<char>(c);
    }
  }
  logger().log(spdlog_level(level), spdlog::string_view_t(line));
}

}  // namespace rk::log
