// Copy-on-write, for the parts that large values are made of. A part has owners (the values that it belongs
// to) and loans (a snapshot or a reply that has yet to read it). Nobody changes a shared part: an owner goes
// on with a copy. So a value is frozen by taking a loan of each part, which copies nothing.
//
//   owned ---- the last owner lets go ----> lent only ---- the last loan ends ----> freed
//   (data)                                  (transient)
//
// A part derives from Shareable, can be copied, and has `size_t memory_bytes() const`. Only for the loop's
// thread.
#pragma once

#include <cstdint>
#include <utility>

#include "redkite/base/check.hpp"
#include "redkite/base/memory/transient.hpp"

namespace rk {

template <class Part>
class Loan;
template <class Part>
class Shared;

class Shareable {
 public:
  // A part may hide these two with its own.
  static constexpr memory::Transient kWhenOnlyLent = memory::Transient::kOldValues;
  template <class Part>
  static void destroy(const Part* part) {
    delete part;
  }

  // While it is, it must neither change nor move.
  bool is_shared() const { return owners_ + loans_ > 1; }

  // What an owner calls in place of delete, if it keeps a plain pointer and not a Shared.
  template <class Part>
  static void disown(const Part* part) {
    RK_DCHECK(part->owners_ > 0);
    if (--part->owners_ > 0) return;
    if (part->loans_ == 0) return Part::destroy(part);
    memory::transient_bytes(Part::kWhenOnlyLent) += part->memory_bytes();
  }

 protected:
  // A new part, and so a copy, has one owner.
  Shareable() = default;
  Shareable(const Shareable& /*original*/) {}
  ~Shareable() = default;

 private:
  template <class Part>
  friend class Loan;
  template <class Part>
  friend class Shared;

  mutable uint32_t owners_ = 1;
  mutable uint32_t loans_ = 0;
};

// An owner. Copying it adds an owner, and leaves the part where it is.
template <class Part>
class Shared {
 public:
  Shared() = default;
  template <class... Values>
  static Shared make(Values&&... values) {
    return Shared(new Part(std::forward<Values>(values)...));
  }
  Shared(const Shared& other) : part_(other.part_) {
    if (part_ != nullptr) ++part_->owners_;
  }
  Shared(Shared&& other) noexcept : part_(std::exchange(other.part_, nullptr)) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(part_, other.part_);
    return *this;
  }
  ~Shared() {
    if (part_ != nullptr) Shareable::disown(part_);
  }

  explicit operator bool() const { return part_ != nullptr; }
  const Part& operator*() const { return *part_; }
  const Part* operator->() const { return part_; }
  // The only way to a part that can be changed. Copies it first if it is shared.
  Part& change() {
    if (part_->is_shared()) *this = make(*part_);
    return *part_;
  }

 private:
  explicit Shared(Part* part) : part_(part) {}

  Part* part_ = nullptr;
};

// Keeps a part alive and as it is.
template <class Part>
class Loan {
 public:
  Loan() = default;
  explicit Loan(const Part& part) : part_(&part) { ++part_->loans_; }
  Loan(Loan&& other) noexcept : part_(std::exchange(other.part_, nullptr)) {}
  Loan& operator=(Loan other) noexcept {
    std::swap(part_, other.part_);
    return *this;
  }
  ~Loan() {
    if (part_ == nullptr || --part_->loans_ > 0 || part_->owners_ > 0) return;
    memory::transient_bytes(Part::kWhenOnlyLent) -= part_->memory_bytes();
    Part::destroy(part_);
  }

  explicit operator bool() const { return part_ != nullptr; }
  const Part& operator*() const { return *part_; }
  const Part* operator->() const { return part_; }

 private:
  const Part* part_ = nullptr;
};

}  // namespace rk
