// The large form of a value. Small values are bytes inside their entry; a large one is a Box that it points
// to.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/base/function_ref.hpp"
#include "redkite/base/memory/transient.hpp"
#include "redkite/base/time.hpp"
#include "redkite/storage/garbage.hpp"

namespace rk {

class Frozen;
class FrozenInPlace;
class Relocator;

enum class PrefetchStep { kBucket, kRecord };

class Box : public Garbage {
 public:
  Box() = default;
  Box(const Box&) = delete;

  // Ends a box's life: now if that is quick, else in slices, and in any case not while it is read in place.
  static void discard(Box* box);

  virtual size_t size() const = 0;
  // In constant time; an estimate will do.
  virtual size_t memory_bytes() const = 0;
  virtual std::unique_ptr<Box> clone() const = 0;

  // Starts reading the elements as they are now, while changes go on. Quick at any size. One at a time. Null
  // if the content is more than a series of elements: such a type's snapshot reader takes its own loans.
  virtual std::unique_ptr<Frozen> freeze();
  // A hint that this member is about to be looked up. Called once for each step, in order.
  virtual void prefetch(std::string_view /*member*/, PrefetchStep /*step*/) const {}

  // Compaction, between commands and never while it is frozen; relocator.hpp shows how. It moves the box's
  // blocks of memory::chunks, other than shared ones, and changes nothing that a client could see.
  virtual void compact(Relocator& /*relocator*/) {}
  // For a box that lies in memory::chunks itself: if it should move, a new box that has taken its content.
  virtual std::unique_ptr<Box> move_out(Relocator& /*relocator*/) { return nullptr; }

  // For hash fields with deadlines: no field falls due before this.
  virtual UnixMs next_deadline() const { return kNever; }
  // Whether it has any field that is not due at this time.
  virtual bool outlasts(UnixMs /*now*/) const { return true; }

  // Whether a snapshot reads the box itself. Then none of its parts may move.
  bool is_frozen() const { return reader_ != nullptr; }

 private:
  friend FrozenInPlace;

  FrozenInPlace* reader_ = nullptr;
};

// One part of a collection. A list or set has only names; a sorted set's value is its score's eight bytes.
struct Element {
  std::string_view name;
  std::string_view value;
  UnixMs deadline = kNever;
};

// A box's content at one moment, which a snapshot reads in slices. A box that is made of parts freezes by
// taking a Loan of each (shared.hpp), and one that is keyed by name lets its MemberTable do it.
class Frozen {
 public:
  // About what one call of read_some passes on.
  static constexpr size_t kSliceBytes = size_t{64} * 1024;

  explicit Frozen(size_t size) : size_(size) {}
  Frozen(const Frozen&) = delete;
  virtual ~Frozen() = default;

  size_t size() const { return size_; }
  // Passes on the next elements, in order if they have one. Returns whether more remain.
  virtual bool read_some(FunctionRef<void(const Element&)> visit) = 0;

 private:
  size_t size_;
};

// Reads the box itself, and so keeps it alive. The box has to hand it whatever is about to change.
class FrozenInPlace : public Frozen {
 public:
  FrozenInPlace(Box& box, size_t size);
  ~FrozenInPlace() override;

 protected:
  // No key has the box any more, so what has been read of it may be freed.
  bool is_discarded() const { return discarded_; }

  // Copies of what has changed, and all of a discarded box.
  memory::TransientBytes old_bytes_{memory::Transient::kOldValues};

 private:
  friend Box;

  Box& box_;
  bool discarded_ = false;
};

}  // namespace rk
