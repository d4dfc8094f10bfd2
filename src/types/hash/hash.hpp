// A hash: fields with values, each with a deadline of its own if wanted. It never looks at the clock, so a
// field stays until the keyspace removes it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/storage/stored_text.hpp"
#include "types/members/members.hpp"

namespace rk {

class Piece;
struct PackedPlace;

class Hash : public Members {
 public:
  static constexpr Type kType = Type::kHash;

  enum class Repeats { kNo, kYes };

  struct Field {
    StoredText value;
    UnixMs deadline = kNever;
  };

  using Members::Members;

  // As OBJECT ENCODING answers.
  std::string_view encoding() const;
  bool has_field_deadlines() const { return exists() && entry()->first_field_deadline() != kNever; }
  std::optional<Field> find(std::string_view field) const;

  // Replaces the field's value and deadline, and returns whether it is new. `field` must not hold views of
  // this hash.
  bool set(const Element& field);
  // The field must exist. kNever takes its deadline away.
  void set_field_deadline(std::string_view field, UnixMs deadline);

  // Names some of the fields whose deadline is before `now`. The keyspace erases them, and asks again until
  // the first deadline has moved on.
  std::vector<std::string> due_fields(UnixMs now);
  // Names each only once.
  std::vector<std::string> due_among(std::span<const std::string_view> names, UnixMs now) const;

  // A lookup removes the due fields of a small hash, but leaves those of a large one to the sweep. These
  // three are for such a hash, and pass over what is due.
  size_t count_undue(UnixMs now) const;
  void for_each_undue(UnixMs now, Visitor visit) const;
  // As visit_sample.
  void sample_undue(UnixMs now, size_t count, Repeats repeats, Visitor visit) const;

  // Fills a new hash with fields that are known to differ, in one batch (the fastest) or several. `total`
  // counts all batches, and room for it is taken at once.
  void load(std::span<const Element> batch, size_t total);

 private:
  bool packs_deadlines() const { return exists() && entry()->packs_deadlines(); }
  MemberPart last_part() const { return packs_deadlines() ? kDeadlinePart : kValuePart; }
  void make_room_for_deadlines();
  void replace_piece(PackedPlace place, MemberPart part, const Piece& piece);
  void retime(PackedPlace place, UnixMs deadline);
  bool set_in_table(const Element& field, uint64_t hash);
};

}  // namespace rk
