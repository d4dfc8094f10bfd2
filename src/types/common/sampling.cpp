#include "types/common/sampling.hpp"

#include <algorithm>

namespace rk {

Result<Sampling> Sampling::parse(Args args, std::string_view keyword) {
  static constexpr Error kTooManyPairs{"ERR value is out of range"};
  const int64_t count = RK_TRY(parse_integer_between(args.next(), -INT64_MAX, INT64_MAX));
  const Sampling sampling{static_cast<size_t>(std::abs(count)), count < 0, args.take(keyword)};
  if (args.more()) return err::kSyntax;
  if (sampling.with_values && sampling.count > INT64_MAX / 2) return kTooManyPairs;
  return sampling;
}

Result<size_t> Sampling::count_from(const ValueHandle& value, size_t size) const {
  static constexpr Error kReplyTooLarge{"ERR value is out of range, the reply would be too large"};
  constexpr size_t kLargestReplyBytes = size_t{512} << 20;
  // Generous, so that it bounds the time too: at most eight million draws.
  constexpr size_t kFramingBytes = 64;
  if (!repeats || size == 0) return std::min(count, size);
  const size_t average_bytes = value.entry()->value_memory_bytes() / size;
  if (count > 1 && count > kLargestReplyBytes / (average_bytes + kFramingBytes)) return kReplyTooLarge;
  return count;
}

}  // namespace rk
