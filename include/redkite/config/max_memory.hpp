// The `maxmemory` setting. It may be written as a size, as a percentage of the memory that the process may
// use, or as `auto`, and it always reads as a number of bytes. CONFIG GET shows those bytes, which is what
// tools expect, while CONFIG REWRITE keeps the written form.
#pragma once

#include "redkite/config/setting.hpp"

namespace rk {

class MaxMemory final : public AnySetting {
 public:
  // Gives the limit of the process's cgroup in bytes, if it has one.
  using LimitFinder = std::function<std::optional<int64_t>()>;

  MaxMemory(Settings* owner, std::string_view help);

  // Zero means no limit.
  const int64_t& operator*() const { return bytes_; }
  void set(int64_t bytes);
  // The limit or, if there is none, a safe share of the memory that the process may use.
  const int64_t& safe_bytes() const { return safe_bytes_; }

  // Until this is called there is taken to be no cgroup. It is asked again whenever the setting is given.
  void heed_cgroup(LimitFinder find_limit);
  // A line for the log, unless the bytes were given as such or there is no limit.
  std::optional<std::string> explain() const;

  SettingError parse(std::string_view text) override;
  std::string print() const override;
  std::string show() const override { return std::to_string(bytes_); }

 private:
  void work_out_bytes();

  std::optional<BytesOrPercent> given_;  // Nothing means `auto`.
  LimitFinder find_limit_;
  std::optional<int64_t> cgroup_bytes_;
  int64_t bytes_ = 0;
  int64_t safe_bytes_ = 0;
};

}  // namespace rk
