// The line that `ps` shows. It replaces the arguments, which may hold a password.
#pragma once

#include <span>
#include <string>

namespace rk {

struct Config;

class ProcessTitle {
 public:
  // `arguments` is main's argv, which nothing may read afterwards. No other thread may exist yet. Throws if
  // `proc-title-template` is invalid.
  ProcessTitle(const Config& config, std::span<char*> arguments);
  ProcessTitle(const ProcessTitle&) = delete;

 private:
  // Returns whether the template is valid.
  bool update();

  const Config& config_;
  std::string program_;
  std::span<char> room_;   // Where the kernel looks for the title. Empty under `set-proc-title no`.
  size_t used_bytes_ = 0;  // The start of `room_` that holds the arguments or a title.
};

}  // namespace rk
