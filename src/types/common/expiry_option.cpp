#include "types/common/expiry_option.hpp"

#include "redkite/engine/engine.hpp"

namespace rk {

bool ExpiryOption::take(Args& args, Kind bare) {
  static constexpr std::string_view kKeywords[] = {"", "EX", "PX", "EXAT", "PXAT", "KEEPTTL", "PERSIST"};
  for (const Kind kind : {kEx, kPx, kExAt, kPxAt, bare}) {
    if ((kind_ != kNone && kind_ != kind) || !args.take(kKeywords[kind], kind == bare ? 0 : 1)) continue;
    kind_ = kind;
    if (has_amount()) amount_ = args.next();
    return true;
  }
  return false;
}

Result<UnixMs> ExpiryOption::deadline(const Call& call) const {
  if (!has_amount()) return kNever;
  int64_t ms = RK_TRY(parse_integer(amount_));
  if (ms <= 0 || __builtin_mul_overflow(ms, kind_ == kEx || kind_ == kExAt ? 1000 : 1, &ms) ||
      __builtin_add_overflow(ms, is_relative() ? call.now() : 0, &ms)) {
    return bad_expire_time(call);
  }
  return as_deadline(ms);
}

UnixMs adjusted_deadline(const Call& call, RelativeTtl ttl) {
  call.engine().feature<TtlAdjusters>().adjust(call, ttl);
  return ttl.deadline;
}

Status bad_expire_time(const Call& call) {
  return fail("ERR invalid expire time in '{}' command", call.command().name);
}

}  // namespace rk
