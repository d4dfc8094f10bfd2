// A hash: fields with values, each with a deadline of its own if wanted. It never looks at the clock, so a
// field stays until the keyspace removes it.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "redkite/types/members.hpp"

namespace rk {

class Hash : public Members {
 public:
  static constexpr Type kType = Type::kHash;

  using Members::Members;

  // As OBJECT ENCODING answers.
  std::string_view encoding() const;
  bool has_field_deadlines() const;
  std::optional<Element> find(std::string_view field) const;

  // Replaces the field's value and deadline, and returns whether it is new. `field` must not hold views of
  // this hash.
  bool set(const Element& field);
  // The field must exist. kNever takes its deadline away.
  void set_field_deadline(std::string_view field, UnixMs deadline);

  // Fills a new hash with fields that are known to differ, in one batch (the fastest) or several. `total`
  // counts all batches, and room for it is taken at once.
  void load(std::span<const Element> batch, size_t total);

 private:
  static bool is_short(const Element& field);
  bool set_in_table(const Element& field, uint64_t hash);
};

}  // namespace rk
