#include "redkite/base/log.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <system_error>

#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/sinks/syslog_sink.h>
#include <unistd.h>

namespace rk::log {
namespace {

spdlog::level::level_enum spdlog_level(Level level) {
  using namespace spdlog::level;
  return std::array{trace, debug, info, warn, off}[static_cast<size_t>(level)];
}

// spdlog's own file sinks would go on writing to a file that logrotate has moved away.
class FileSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit FileSink(std::string path) : path_(std::move(path)), fd_(open_path()) {
    if (fd_ < 0) throw std::system_error(errno, std::generic_category(), "Cannot open logfile " + path_);
  }
  ~FileSink() override { close(fd_); }

 private:
  int open_path() const { return open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666); }

  void sink_it_(const spdlog::details::log_msg& message) override {
    // The old descriptor still serves when there is none to spare, which is worth a line.
    if (const int fd = open_path(); fd >= 0) close(std::exchange(fd_, fd));
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    [[maybe_unused]] const ssize_t written = ::write(fd_, line.data(), line.size());
  }
  void flush_() override {}

  std::string path_;
  int fd_;
};

constinit std::atomic<Role> shown_role = Role::kPrimary;

// A flag of the pattern that stands for one character.
class CharacterFlag final : public spdlog::custom_flag_formatter {
 public:
  using Choose = char (*)(spdlog::level::level_enum);

  explicit CharacterFlag(Choose choose) : choose_(choose) {}

  void format(const spdlog::details::log_msg& message, const std::tm&, spdlog::memory_buf_t& line) override {
    line.push_back(choose_(message.level));
  }
  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<CharacterFlag>(choose_);
  }

 private:
  Choose choose_;
};

// Redis's format, which log shippers and test harnesses match: "4242:M 02 Jan 2027 14:47:01.296 * Text".
std::unique_ptr<spdlog::formatter> line_format() {
  using spdlog::level::level_enum;
  auto format = std::make_unique<spdlog::pattern_formatter>();
  format->add_flag<CharacterFlag>('?', [](level_enum) { return static_cast<char>(shown_role.load()); });
  format->add_flag<CharacterFlag>('*', [](level_enum level) { return std::string_view(".-*#").at(level); });
  format->set_pattern("%P:%? %d %b %Y %H:%M:%S.%e %* %v");
  return format;
}

void use_sink(spdlog::logger& logger, spdlog::sink_ptr sink) {
  logger.sinks() = {std::move(sink)};
  logger.set_formatter(line_format());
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

void set_role(Role role) { shown_role = role; }

void send_to_file(const std::string& path) { use_sink(logger(), std::make_shared<FileSink>(path)); }

void copy_to_syslog(const std::string& ident, int facility) {
  constexpr bool kAddsTimeAndLevel = false;  // Syslog has its own.
  logger().sinks().push_back(std::make_shared<spdlog::sinks::syslog_sink_mt>(ident, LOG_PID | LOG_NDELAY,
                                                                             facility, kAddsTimeAndLevel));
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
