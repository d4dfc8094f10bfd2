#include "config/reader.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <system_error>
#include <utility>

#include <fmt/ranges.h>
#include <glob.h>

#include "config/bundled_modules.hpp"
#include "config/foreign.hpp"
#include "config/words.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/conf_text.hpp"
#include "redkite/config/startup.hpp"

namespace rk {
namespace {

constexpr int kMostIncludeDepth = 32;
constexpr std::string_view kUnsetVariableHint = " (is a variable not set?)";

[[noreturn]] void reject(std::string_view origin, std::string_view cause) {
  throw ConfigError(fmt::format("{}: {}", origin, cause));
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string_view nearest_directive(const Config& config, std::string_view misspelt) {
  std::vector<std::string_view> names = {"include", "loadmodule", "rename-command", "user"};
  for (const AnySetting* setting : config.all()) {
    for (const std::string_view name : setting->name_and_aliases()) names.push_back(name);
  }
  return std::ranges::min(names, {}, [&](std::string_view name) { return edit_distance(misspelt, name); });
}

std::string why_unknown(const Config& config, std::string_view word) {
  // What follows the name may be a password.
  const std::string_view name = word.substr(0, std::min<size_t>(word.find_first_of("=:"), 64));
  if (name == "sentinel") return std::string(kNoSentinel);
  if (has_no_break_space(name)) return fmt::format("unknown directive{}", kNoBreakSpaceHint);
  if (config.find(name))
    return fmt::format("{}: put a space before the value, not '{}'", name, word[name.size()]);
  return fmt::format("unknown directive {}; the nearest is \"{}\"", quote(name),
                     nearest_directive(config, name));
}

void expect_arguments(std::string_view name, const Words& arguments, size_t count, std::string_view origin) {
  if (arguments.size() == count) return;
  // As in `--requirepass $PASSWORD --port 7000`.
  const bool may_have_vanished = arguments.empty() || arguments.front().starts_with("--");
  reject(origin,
         fmt::format("{} takes {} value{}, not {}{}", name, count, count == 1 ? "" : "s", arguments.size(),
                     may_have_vanished          ? kUnsetVariableHint
                     : arguments.size() > count ? " (a value with spaces needs quotes)"
                                                : ""));
}

// YAML's lists keep the quotes that a shell would remove, and variables that are not set leave empty words.
Words without_blanks(const AnySetting& setting, Words arguments) {
  for (std::string& word : arguments) {
    if ((word == "\"\"" || word == "''") && !setting.has(kSensitive)) word.clear();
  }
  while (arguments.size() > 1 && arguments.back().empty()) arguments.pop_back();
  return arguments;
}

// One word stands for itself, so that `save "60 1"` means `save 60 1`.
std::string join_arguments(const Words& arguments) {
  if (arguments.size() == 1) return arguments.front();
  Words quoted;
  for (const std::string& word : arguments) quoted.push_back(quote_if_needed(word));
  return fmt::format("{}", fmt::join(quoted, " "));
}

// A first value may start with '#', as may a password hash among a user's rules.
bool ends_in_comment(const Words& words) {
  const size_t first = words.front() == "rename-command" ? 3 : 2;
  if (words.front() == "user" || words.size() <= first) return false;
  return std::any_of(words.begin() + first, words.end(),
                     [](const auto& word) { return word.starts_with('#'); });
}

Words matching_paths(const std::string& pattern) {
  if (pattern.find_first_of("*?[") == std::string::npos) return {pattern};
  glob_t matches{};
  glob(pattern.c_str(), 0, nullptr, &matches);
  Words paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  return paths;
}

std::string_view source_of(std::string_view origin) { return origin.substr(0, origin.rfind(':')); }

}  // namespace

void ConfReader::read_environment() {
  for (const auto& [variable, name] :
       {std::pair("REDKITE_TRUSTED_NETWORKS", "trusted-networks"), {"REDKITE_MAXMEMORY", "maxmemory"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') apply({name, value}, variable);
  }
}

void ConfReader::read_file(const std::string& path, const std::string& named_at) {
  std::string text;
  try {
    text = read_text_file(path);
  } catch (const std::system_error& error) {
    reject(named_at, fmt::format("cannot read {}: {}", quote(path), error.code().message()));
  }
  read_text(text, path);
}

void ConfReader::read_text(std::string_view text, const std::string& source) {
  int number = 0;
  for (const std::string_view line : split_lines(text)) {
    const std::string origin = fmt::format("{}:{}", source, ++number);
    if (line.find('\0') != std::string_view::npos) reject(origin, kNotText);
    const auto words = directive_words(line);
    if (!words) reject(origin, "a quote is left open, or closes inside a word");
    if (words->empty()) continue;
    if (ends_in_comment(*words)) reject(origin, "a comment needs a line of its own");
    apply(*words, origin);
  }
}

void ConfReader::apply(const Words& words, const std::string& origin) {
  const std::string& name = words.front();
  const Words arguments(words.begin() + 1, words.end());
  if (AnySetting* setting = config_.find(name)) {
    set(*setting, without_blanks(*setting, arguments), origin);
  } else if (name == "include") {
    expect_arguments(name, arguments, 1, origin);
    include(arguments.front(), origin);
  } else if (name == "rename-command") {
    expect_arguments(name, arguments, 2, origin);
    config_.renamed_commands.push_back({arguments, origin});
  } else if (name == "user") {
    if (arguments.empty()) reject(origin, "user needs a name");
    add_user({arguments, origin});
  } else if (name == "loadmodule") {
    if (arguments.empty()) reject(origin, "loadmodule needs a path");
    pass_over_module(arguments, origin);
  } else if (is_for_search_module(name)) {
    module_settings_.insert(name);
  } else {
    reject(origin, why_unknown(config_, name));
  }
}

void ConfReader::include(const std::string& pattern, const std::string& origin) {
  if (++include_depth_ > kMostIncludeDepth)
    reject(origin, "includes nest too deeply; does a file include itself?");
  for (const std::string& path : matching_paths(pattern)) read_file(path, origin);
  --include_depth_;
  save_adds_ = false;  // People include a stock file and then override it.
}

void ConfReader::pass_over_module(const Words& path_and_arguments, const std::string& origin) {
  const std::string& path = path_and_arguments.front();
  const BundledModule* module = find_bundled_module(path);
  if (module == nullptr) {
    reject(
        origin,
        fmt::format("loadmodule {}: redkite cannot load modules, and this is not one that comes with Redis",
                    quote(path)));
  }
  for (size_t i = 1; i + 1 < path_and_arguments.size(); ++i) {
    if (AnySetting* setting = config_.find(setting_for_argument(*module, path_and_arguments[i])))
      set(*setting, {path_and_arguments[i + 1]}, origin);
  }
  if (!module->lacking.empty())
    warnings_.push_back(fmt::format("Not loading {}: redkite does not have {}", path, module->lacking));
}

// The main file overrides a user from an included one, since CONFIG REWRITE writes every user there.
void ConfReader::add_user(ConfLine user) {
  std::erase_if(config_.users, [&](const ConfLine& earlier) {
    return include_depth_ == 0 && earlier.words.front() == user.words.front() &&
           source_of(earlier.origin) != source_of(user.origin);
  });
  config_.users.push_back(std::move(user));
}

void ConfReader::set(AnySetting& setting, const Words& arguments, const std::string& origin) {
  const bool is_save = &setting == &config_.save;
  // A list may be empty, but a server must not become a primary because a variable is not set.
  const bool takes_list = setting.has(kManyWords) && (&setting != &config_.replicaof || !arguments.empty());
  if (!takes_list) expect_arguments(setting.name(), arguments, 1, origin);

  std::string text = join_arguments(arguments);
  if (&setting == &config_.dbfilename && text.empty()) {
    text = setting.spec().default_text;
    warnings_.push_back(
        fmt::format("dbfilename is empty, so it stays {}. To take no snapshots, set save \"\"", text));
  }
  const bool adds = is_save && save_adds_ && !text.empty();
  if (is_save) save_adds_ = true;
  if (const SettingError error = setting.parse(adds ? setting.print() + ' ' + text : text)) {
    const std::string shown = setting.has(kSensitive) ? "" : ' ' + quote(text);
    reject(origin,
           fmt::format("{}{}: {}{}", setting.name(), shown, *error, text.empty() ? kUnsetVariableHint : ""));
  }
  if (setting.has(kNoEffect)) ignored_.insert(setting.name());
  if (include_depth_ > 0) config_.included.push_back(&setting);
}

Words ConfReader::notes() const {
  Words lines;
  if (!ignored_.empty()) {
    lines.push_back(
        fmt::format("These directives tune the internals of Redis or Valkey and have no effect here: {}",
                    fmt::join(ignored_, ", ")));
  }
  if (!module_settings_.empty()) {
    lines.push_back(fmt::format("These directives are for Redis's search module and have no effect here: {}",
                                fmt::join(module_settings_, ", ")));
  }
  return lines;
}

}  // namespace rk
