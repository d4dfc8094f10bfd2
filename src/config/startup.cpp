#include "redkite/config/startup.hpp"

#include <filesystem>
#include <iostream>
#include <iterator>
#include <span>

#include <fmt/ranges.h>

#include "config/foreign.hpp"
#include "config/own_options.hpp"
#include "config/reader.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/conf_text.hpp"

namespace rk {
namespace {

const std::string kOrigin = "command line";

struct Arguments {
  std::string file;
  bool reads_stdin = false;
  std::vector<Words> directives;
};

// A password may start with "--", so the word after a name is always its value. Only `save` may stand bare.
bool awaits_value(const std::vector<Words>& directives) {
  return !directives.empty() && directives.back().size() == 1 && directives.back().front() != "save";
}

Arguments group_arguments(std::span<const char* const> words) {
  Arguments arguments;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const bool is_value = awaits_value(arguments.directives);
    if (!is_value && word == "-" && (i == 0 || i + 1 == words.size())) {
      arguments.reads_stdin = true;
    } else if (!is_value && word == "--sentinel") {
      throw ConfigError(std::string(kNoSentinel));
    } else if (i == 0 && !word.starts_with('-')) {
      arguments.file = word;
    } else if (!is_value && word.starts_with("--")) {
      // The value may share the word, as in "--maxmemory 1mb".
      auto directive = directive_words(word.substr(2));
      if (!directive || directive->empty()) {
        throw ConfigError(fmt::format("{}: argument {} has no name, or a quote left open", kOrigin, i + 1));
      }
      arguments.directives.push_back(std::move(*directive));
    } else if (!arguments.directives.empty()) {
      arguments.directives.back().emplace_back(word);
    } else if (!word.empty()) {
      throw ConfigError(fmt::format("{}: expected --name value, not {} (see --help)", kOrigin, quote(word)));
    }
  }
  return arguments;
}

}  // namespace

Startup read_command_line(int argc, const char* const* argv, Config& config) {
  if (auto startup = read_own_options(argc, argv)) return std::move(*startup);
  const Arguments arguments = group_arguments({argv + 1, argv + argc});

  ConfReader reader(config);
  reader.read_environment();
  if (!arguments.file.empty()) {
    config.file = std::filesystem::absolute(arguments.file);
    reader.read_file(arguments.file, kOrigin);
  }
  if (arguments.reads_stdin)
    reader.read_text(std::string(std::istreambuf_iterator<char>(std::cin), {}), "standard input");
  for (const Words& directive : arguments.directives) reader.apply(directive, kOrigin);

  return {.notes = reader.notes(), .warnings = reader.warnings()};
}

}  // namespace rk
