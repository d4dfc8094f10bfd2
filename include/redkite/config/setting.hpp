// A setting is declared once, as a member of Config or of some OwnSettings. The conf file, the command line,
// CONFIG and the reference page all work from that declaration. Reading one is a plain load:
// `*config.maxmemory`.
//
// Only the loop's thread may touch settings. Hand a helper thread a copy of the value.
#pragma once

#include <functional>
#include <type_traits>
#include <unordered_map>

#include "redkite/config/values.hpp"

namespace rk {

enum SettingFlag : unsigned {
  kLive = 0,
  kAtStartup = 1U << 0,  // CONFIG SET refuses it.
  kProtected = 1U << 1,  // CONFIG SET needs `enable-protected-configs`.
  kSensitive = 1U << 2,  // Its value never reaches a log, MONITOR or SLOWLOG.
  kManyWords = 1U << 3,  // A conf line may give it several words.
  kClamped = 1U << 4,    // A number out of range is pulled into it.
  kNoEffect = 1U << 5,   // Tunes the internals of Redis or Valkey: remembered, never used.
  kLacking = 1U << 6,    // Asks for something that we lack, unless it is at its default.
  kHidden = 1U << 7,     // CONFIG GET shows it only when asked by its exact name.
  kRereads = 1U << 8,    // Depends on a file, so CONFIG SET runs its apply steps even for the same value.
};

struct SettingSpec {
  std::string_view names;         // Its name, then its aliases, with spaces between.
  std::string_view default_text;  // As CONFIG SET would take it.
  unsigned flags = kLive;
  std::string_view help;
  Domain domain;
};

class AnySetting;

class Settings {
 public:
  Settings() = default;
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;

  const std::vector<AnySetting*>& all() const { return all_; }
  // By name or alias, in any letter case. Null if there is none.
  AnySetting* find(std::string_view name) const;

 private:
  friend class AnySetting;
  std::vector<AnySetting*> all_;
  std::unordered_map<std::string_view, AnySetting*> by_name_;
};

class AnySetting {
 public:
  using ApplyStep = std::function<SettingError()>;

  AnySetting(Settings* owner, const SettingSpec& spec);
  AnySetting(const AnySetting&) = delete;
  AnySetting& operator=(const AnySetting&) = delete;
  virtual ~AnySetting();

  const SettingSpec& spec() const { return spec_; }
  std::string_view name() const { return spec_.names.substr(0, spec_.names.find(' ')); }
  std::vector<std::string_view> name_and_aliases() const;
  bool has(SettingFlag flag) const { return (spec_.flags & flag) != 0; }

  // Stores a value without running apply steps. An error leaves the old one.
  virtual SettingError parse(std::string_view text) = 0;
  virtual std::string print() const = 0;
  // What CONFIG GET answers.
  virtual std::string show() const { return print(); }

  // Adds a step that CONFIG SET runs once it has stored all of its values, if this one changed. An error
  // fails the call: its old values come back and the steps run again. Startup runs no steps.
  void on_change(ApplyStep step) const;
  // For a step that cannot object.
  template <class Step>
  requires std::is_void_v<std::invoke_result_t<Step>>
  void on_change(Step step) const {
    on_change([step]() -> SettingError {
      step();
      return std::nullopt;
    });
  }
  SettingError apply() const;

 protected:
  void start_at_default();

 private:
  SettingSpec spec_;
  mutable std::vector<ApplyStep> steps_;  // Listening to a setting does not change it.
};

template <class Kind>
class Setting final : public AnySetting {
 public:
  using Value = ValueOf<Kind>;

  Setting(Settings* owner, std::string_view names, std::string_view default_text, unsigned flags,
          std::string_view help, Domain domain = {})
      : AnySetting(owner, {names, default_text, flags, help, domain}) {
    start_at_default();
  }

  const Value& operator*() const { return value_; }
  const Value* operator->() const { return &value_; }

  // For commands that change a setting themselves, such as REPLICAOF. Checks nothing and runs no steps.
  void set(Value value) { value_ = std::move(value); }

  SettingError parse(std::string_view text) override {
    if constexpr (std::is_enum_v<Kind>) {
      int index = static_cast<int>(value_);
      SettingError error = parse_choice(text, spec().domain, index);
      value_ = static_cast<Kind>(index);
      return error;
    } else if constexpr (std::is_same_v<Kind, int64_t>) {
      const Domain& domain = spec().domain;
      SettingError error = parse_value<Kind>(text, has(kClamped) ? between(0, INT32_MAX) : domain, value_);
      if (value_ < domain.min) value_ = domain.min;
      if (value_ > domain.max) value_ = domain.max;
      return error;
    } else if constexpr (std::is_same_v<Kind, FileName>) {
      const SettingError error = parse_value<Kind>(text, spec().domain, value_);
      return error ? std::string(name()) + " " + *error : error;
    } else {
      return parse_value<Kind>(text, spec().domain, value_);
    }
  }

  std::string print() const override {
    if constexpr (std::is_enum_v<Kind>) {
      return print_choice(spec().domain, static_cast<int>(value_));
    } else {
      return print_value<Kind>(value_);
    }
  }

 private:
  Value value_{};
};

}  // namespace rk
