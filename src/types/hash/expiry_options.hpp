// The grammars of the hash commands that take FIELDS. Redis has three, each with its own errors.
#pragma once

#include "types/common/expiry_option.hpp"

namespace rk {

// FIELDS numfields field [field ...], right after the key and up to the end.
Result<Argv> parse_field_list(const Call& call);

// HEXPIRE key amount [NX | XX | GT | LT] FIELDS numfields field [field ...]
struct FieldExpiry {
  enum Condition : uint8_t { kAlways = 0, kNx = 1, kXx = 2, kGt = 4, kLt = 8 };

  static Result<FieldExpiry> parse(const Call& call, ExpiryOption::Kind unit);

  bool may_replace(UnixMs old_deadline) const;

  UnixMs deadline = kNever;
  uint8_t conditions = kAlways;  // All must hold. Only a replay may give several.
  Argv fields;
};

// HGETEX key [EX s | PX ms | EXAT s | PXAT ms | PERSIST] FIELDS numfields field [field ...]
// HSETEX key [FNX | FXX] [EX s | PX ms | EXAT s | PXAT ms | KEEPTTL] FIELDS numfields field value [...]
struct FieldAccess {
  enum Verb { kGet, kSet };

  static Result<FieldAccess> parse(const Call& call, Verb verb);

  ExpiryOption::Kind expiry = ExpiryOption::kNone;
  UnixMs deadline = kNever;
  std::optional<bool> must_exist;
  Argv words;  // Fields; for HSETEX, each followed by its value.
};

}  // namespace rk
