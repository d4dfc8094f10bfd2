#include "server/process/title.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include "redkite/config/config.hpp"

namespace rk {
namespace {

constexpr std::string_view kInvalid = "template format is invalid or contains unknown variables";

using Variables = std::map<std::string_view, std::string>;

std::string listen_address(const Config& config) {
  const int64_t port = *config.port != 0 ? *config.port : *config.tls_port;
  if (port == 0) return "unixsocket:" + *config.unixsocket;
  return fmt::format("{}:{}", config.bind->empty() ? "*" : config.bind->front().written, port);
}

// "{name}" stands for a variable, and "{{" for a brace.
std::optional<std::string> expand(std::string_view pattern, const Variables& variables) {
  std::string text;
  for (size_t open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
    text += pattern.substr(0, open);
    pattern.remove_prefix(open + 1);
    if (pattern.starts_with('{')) {
      text += '{';
      pattern.remove_prefix(1);
      continue;
    }
    const size_t close = pattern.find('}');
    const auto variable = variables.find(pattern.substr(0, close));
    if (close == std::string_view::npos || variable == variables.end()) return std::nullopt;
    text += variable->second;
    pattern.remove_prefix(close + 1);
  }
  text += pattern;
  text.erase(0, text.find_first_not_of(' '));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.empty() ? std::nullopt : std::optional(text);
}

char* end_of(char* text) { return text + std::strlen(text) + 1; }

// The environment's strings lie right behind the arguments, and a title may run on into them. Moves them
// away, and gives the end of the room that is now free.
char* move_environment(char* arguments_end) {
  char* end = arguments_end;
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (*variable == end) end = end_of(*variable);
    variables.emplace_back(*variable);
  }
  for (const std::string& variable : variables) {
    const size_t equals = variable.find('=');
    if (equals == std::string::npos) continue;
    setenv(variable.substr(0, equals).c_str(), variable.substr(equals + 1).c_str(), 1);
  }
  return end;
}

}  // namespace

ProcessTitle::ProcessTitle(const Config& config, std::span<char*> arguments)
    : config_(config), program_(arguments.front()) {
  if (*config.set_proc_title) {
    used_bytes_ = end_of(arguments.back()) - arguments.front();
    room_ = {arguments.front(), move_environment(end_of(arguments.back()))};
  }
  if (!update()) throw std::runtime_error(fmt::format("proc-title-template: {}", kInvalid));
  config.proc_title_template.on_change(
      [this]() -> SettingError { return update() ? std::nullopt : SettingError(kInvalid); });
  config.port.on_change([this] { update(); });
}

bool ProcessTitle::update() {
  const Variables variables = {{"title", program_},
                               {"listen-addr", listen_address(config_)},
                               {"server-mode", config_.in_cluster() ? "[cluster]" : ""},
                               {"config-file", config_.file.empty() ? "-" : config_.file},
                               {"port", std::to_string(*config_.port)},
                               {"tls-port", std::to_string(*config_.tls_port)},
                               {"unixsocket", *config_.unixsocket}};
  const std::optional<std::string> title = expand(*config_.proc_title_template, variables);
  if (!title || room_.empty()) return title.has_value();
  const size_t size = title->copy(room_.data(), room_.size() - 1);
  used_bytes_ = std::max(used_bytes_, size + 1);
  std::ranges::fill(room_.subspan(size, used_bytes_ - size), '\0');
  return true;
}

}  // namespace rk
