// Some of the indexes of a batch of up to 64 items, for a range-for. Choosing and walking them takes no
// branch for each item, where a guess about it would often be wrong.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace rk {

class Subset {
 public:
  static constexpr size_t kCapacity = 64;

  Subset() = default;
  static Subset first(size_t count) { return Subset(count == 0 ? 0 : UINT64_MAX >> (kCapacity - count)); }

  bool empty() const { return bits_ == 0; }
  size_t size() const { return std::popcount(bits_); }
  Subset without(Subset other) const { return Subset(bits_ & ~other.bits_); }
  void add_if(bool condition, size_t index) { bits_ |= static_cast<uint64_t>(condition) << index; }

  Subset begin() const { return *this; }
  static Subset end() { return {}; }
  size_t operator*() const { return std::countr_zero(bits_); }
  void operator++() { bits_ &= bits_ - 1; }
  bool operator==(const Subset&) const = default;

 private:
  explicit Subset(uint64_t bits) : bits_(bits) {}

  uint64_t bits_ = 0;
};

}  // namespace rk
