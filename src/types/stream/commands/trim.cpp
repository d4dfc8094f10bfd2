#include "types/stream/commands/trim.hpp"

#include <algorithm>

#include "types/stream/settings.hpp"

namespace rk::stream {
namespace {

constexpr Error kTwoThresholds{
    "ERR syntax error, MAXLEN and MINID options at the same time are not compatible"};
constexpr Error kNegativeLength{"ERR The MAXLEN argument must be >= 0."};
constexpr Error kNegativeLimit{"ERR The LIMIT argument must be >= 0."};
constexpr Error kLimitAlone{"ERR syntax error, LIMIT cannot be used without specifying a trimming strategy"};
constexpr Error kNoThreshold{"ERR syntax error, XTRIM must be called with a trimming strategy"};
constexpr Error kExactLimit{"ERR syntax error, LIMIT cannot be used without the special ~ option"};

// A hundred blocks' worth.
int64_t default_limit(int64_t entries_per_block) {
  return entries_per_block == 0 ? 10'000 : 100 * std::min<int64_t>(entries_per_block, 10'000);
}

}  // namespace

Result<bool> TrimOptions::take(Args& args) {
  if (args.take("MAXLEN", 1)) {
    RK_TRY(take_threshold(args, Threshold::kMaxLength));
  } else if (args.take("MINID", 1)) {
    RK_TRY(take_threshold(args, Threshold::kMinId));
  } else if (args.take("LIMIT", 1)) {
    limit_ = RK_TRY(parse_integer(args.next()));
    if (*limit_ < 0) return kNegativeLimit;
  } else {
    return take_references(args, references_);
  }
  return true;
}

Status TrimOptions::take_threshold(Args& args, Threshold threshold) {
  if (has_threshold_) return kTwoThresholds;
  has_threshold_ = true;
  rule_.whole_blocks = !args.take("=", 1) && args.take("~", 1);
  if (threshold == Threshold::kMaxLength) {
    const int64_t length = RK_TRY(parse_integer(args.next()));
    if (length < 0) return kNegativeLength;
    rule_.max_length = length;
  } else {
    rule_.min_id = RK_TRY(parse_id(args.next()));
  }
  return kOk;
}

Status TrimOptions::validate(const Call& call, Trimming trimming) {
  if (!has_threshold_ && limit_.value_or(0) != 0) return kLimitAlone;
  if (!has_threshold_ && trimming == Trimming::kRequired) return kNoThreshold;
  if (rule_.whole_blocks) {
    rule_.limit = limit_.value_or(default_limit(*call.config().of<StreamSettings>().node_max_entries));
  } else if (limit_ && !is_replayed(call)) {  // Redis logs `=` for `~`, and leaves the LIMIT in.
    return kExactLimit;
  }
  return kOk;
}

Trimmed TrimOptions::apply(Stream& stream) const {
  return has_threshold_ ? stream.trim(rule_, references_.value_or(References::kKeep)) : Trimmed{};
}

void TrimOptions::add_exact_form(const Stream& stream, Trimmed trimmed,
                                 std::vector<std::string_view>& words) {
  // ACKED leaves gaps, which a length could not describe.
  const auto above = references_ == References::kRespect ? trimmed.highest.next() : std::nullopt;
  exact_threshold_ = above ? StreamIdText(*above).view() : NumberText(stream.size()).view();
  words.insert(words.end(), {above ? "MINID" : "MAXLEN", exact_threshold_});
  if (references_ == References::kRespect) words.emplace_back("ACKED");
  if (references_ == References::kDelete) words.emplace_back("DELREF");
}

}  // namespace rk::stream
