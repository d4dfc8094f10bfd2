// A small sorted set, as the bytes of its entry, in ascending order:
//
//   count:1  tag:1 for each element  size:1 for each element  name and score of each element
//
// In a wide set (packing.hpp) each size takes two bytes, and the count has kFirstWideCount added.
//
// A tag is a byte of the name's hash, so finding a name is a memchr. Adding up sizes finds any element
// without decoding those before it, so finding a score is a binary search.
//
// A score is a whole number of ones, tenths, hundredths or thousandths in 1 to 7 bytes, or else a double and
// one more byte. It is read backwards in one eight-byte load, which may reach into the entry's header; so
// these bytes must lie in an entry. As in Redis's listpacks, -0 becomes 0 in a narrow set.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "redkite/base/bytes.hpp"
#include "redkite/base/function_ref.hpp"
#include "types/common/packing.hpp"
#include "types/sorted_set/score_order.hpp"

namespace rk {

// One element, ready to be written.
class PackedScore {
 public:
  static constexpr size_t kLongestScore = 9;

  PackedScore(Scored element, Packing packing);

  size_t size() const { return name_.size() + score_size_; }
  // With its tag and size.
  size_t footprint() const { return 1 + static_cast<size_t>(packing_) + size(); }
  void write(char* tag, char* size, char* content) const;

 private:
  std::string_view name_;
  Packing packing_;
  char score_[kLongestScore];  // Ends at the end.
  size_t score_size_ = kLongestScore;
};

class PackedScores {
 public:
  // Redis's default threshold.
  static constexpr size_t kMostElements = 128;
  static constexpr size_t kCountBytes = sizeof(uint8_t);

  // No bytes at all are an empty set too.
  explicit PackedScores(std::string_view bytes)
      : bytes_(bytes), count_(bytes.empty() ? 0 : load<uint8_t>(bytes.data())) {
    if (count_ < kFirstWideCount) return;
    count_ -= kFirstWideCount;
    packing_ = Packing::kWide;
  }

  size_t size() const { return count_; }
  Packing packing() const { return packing_; }
  std::optional<Ranked> find(std::string_view name) const;
  size_t count_before(const Cut& cut) const;
  void count_below_each(std::span<const double> ascending, size_t* counts) const;
  void visit(Ranks ranks, Order order, FunctionRef<void(Scored)> visitor) const;

  // These work in place. `insert` needs room after `bytes`, and `widen` a byte for each element; `erase`
  // gives the size that is left.
  static void insert(std::span<char> bytes, size_t rank, const PackedScore& element);
  static size_t erase(std::span<char> bytes, Ranks ranks);
  static void widen(std::span<char> bytes);
  static void write(char* to, std::span<const PackedScore> ascending, Packing packing);

  static bool names_repeat(std::span<const Scored> elements);

  void check_invariants() const;

 private:
  static constexpr size_t kFirstWideCount = kMostElements + 1;
  static_assert(kFirstWideCount + kMostWideMembers <= UINT8_MAX);

  static void store_count(char* data, size_t count, Packing packing) {
    store<uint8_t>(data, count + (packing == Packing::kWide ? kFirstWideCount : 0));
  }
  size_t size_bytes() const { return static_cast<size_t>(packing_); }
  static size_t tag_offset(size_t rank) { return kCountBytes + rank; }
  size_t size_offset(size_t rank) const { return kCountBytes + count_ + rank * size_bytes(); }
  size_t content_offset(size_t rank) const { return size_offset(count_) + content_bytes({0, rank}); }
  size_t content_size(size_t rank) const {
    const char* size = bytes_.data() + size_offset(rank);
    return packing_ == Packing::kWide ? load<uint16_t>(size) : load<uint8_t>(size);
  }
  size_t content_bytes(Ranks ranks) const;
  Scored element_at(size_t rank, size_t offset) const;

  std::string_view bytes_;
  size_t count_;
  Packing packing_ = Packing::kNarrow;
};

}  // namespace rk
