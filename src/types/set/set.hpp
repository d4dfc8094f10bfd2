// A set of strings. A small one of nothing but integers is kept as sorted numbers.
#pragma once

#include <span>
#include <string_view>

#include "types/members/members.hpp"

namespace rk {

class Set : public Members {
 public:
  static constexpr Type kType = Type::kSet;

  using Members::Members;

  // As OBJECT ENCODING answers.
  std::string_view encoding() const;

  // Returns whether it is new. `name` must not be a view of this set.
  bool add(std::string_view name);

  // Fills a new set with names that are known to differ, in one batch (the fastest) or several. `total`
  // counts all batches, and room for it is taken at once.
  void load(std::span<const Element> batch, size_t total);

 private:
  static constexpr size_t kMaxPackedStrings = 128;

  bool add_integer(int64_t number);
  void add_first_string(std::string_view name);
  void pack_integers(std::span<const int64_t> sorted);
  bool try_to_pack(std::span<const Element> elements);
  bool try_to_pack_strings(std::span<const Element> elements);
};

}  // namespace rk
