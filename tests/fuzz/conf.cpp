// A conf file is read or refused, and what CONFIG REWRITE would write reads back the same.

#include <algorithm>

#include "config/reader.hpp"
#include "fuzz/target.hpp"
#include "redkite/config/conf_text.hpp"
#include "redkite/config/startup.hpp"

namespace rk::test {
namespace {

// The only directives that touch a path as they are read. The others just remember theirs.
bool touches_a_path(std::string_view line) {
  const auto words = directive_words(line);
  return words && !words->empty() && (words->front() == "dir" || words->front() == "include");
}

}  // namespace

void fuzz(std::string_view input) {
  const std::vector<std::string_view> lines = split_lines(input);
  if (std::ranges::any_of(lines, touches_a_path)) return;
  Config config;
  try {
    ConfReader(config).read_text(input, "redis.conf");
  } catch (const ConfigError&) {
    return;
  }
  for (const std::string_view line : lines) {
    const Words words = directive_words(line).value();
    const AnySetting* setting = words.empty() ? nullptr : config.find(words.front());
    if (setting == nullptr) continue;
    const std::string value = setting->print();
    ConfReader(config).read_text(directive_line(*setting), "rewritten.conf");
    require(setting->print() == value, "a rewritten setting keeps its value");
  }
}

}  // namespace rk::test
