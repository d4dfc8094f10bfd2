// Applies conf files and directives to a Config, in the order given. Whatever is wrong throws ConfigError,
// whose message never holds a password.
#pragma once

#include <set>

#include "redkite/config/config.hpp"

namespace rk {

class ConfReader {
 public:
  explicit ConfReader(Config& config) : config_(config) {}

  // Two variables replace defaults, so that an image can have its own whatever the command is.
  void read_environment();
  // `named_at` is where the path came from, for the message if it cannot be read.
  void read_file(const std::string& path, const std::string& named_at);
  void read_text(std::string_view text, const std::string& source);
  // `words` starts with the directive, in lower case.
  void apply(const Words& words, const std::string& origin);

  // Lines for the log, about the directives met so far that do not do what they do in Redis.
  Words notes() const;
  const Words& warnings() const { return warnings_; }

 private:
  void include(const std::string& pattern, const std::string& origin);
  void pass_over_module(const Words& path_and_arguments, const std::string& origin);
  void add_user(ConfLine user);
  void set(AnySetting& setting, const Words& arguments, const std::string& origin);

  Config& config_;
  std::set<std::string_view> ignored_;
  std::set<std::string> module_settings_;
  Words warnings_;
  int include_depth_ = 0;
  bool save_adds_ = false;  // The first `save` replaces the rules, and later ones add to them.
};

}  // namespace rk
