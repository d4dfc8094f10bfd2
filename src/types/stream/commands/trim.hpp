// The trimming options of XADD and XTRIM.
#pragma once

#include <string>

#include "types/stream/commands/common.hpp"

namespace rk::stream {

inline constexpr Event kXtrim{"xtrim", kStreamEvents};

enum class Trimming { kOptional, kRequired };

// [KEEPREF | DELREF | ACKED] [MAXLEN|MINID [= | ~] threshold [LIMIT count]]
class TrimOptions {
 public:
  // Consumes the next option if it is one of these.
  Result<bool> take(Args& args);
  // Call after the last option.
  Status validate(const Call& call, Trimming trimming);

  Trimmed apply(Stream& stream) const;
  // Adds options that trim just the same entries on a replica, whatever the size of its blocks. They may be
  // views of this object.
  void add_exact_form(const Stream& stream, Trimmed trimmed, std::vector<std::string_view>& words);

 private:
  enum class Threshold { kMaxLength, kMinId };

  Status take_threshold(Args& args, Threshold threshold);

  bool has_threshold_ = false;
  TrimRule rule_;
  std::optional<int64_t> limit_;
  std::optional<References> references_;
  std::string exact_threshold_;
};

}  // namespace rk::stream
