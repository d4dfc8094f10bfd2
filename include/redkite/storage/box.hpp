// The large form of a value. Small values are bytes inside their entry; a large one is a Box that it points
// to.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/base/function_ref.hpp"
#include "redkite/base/time.hpp"
#include "redkite/storage/garbage.hpp"

namespace rk {

class Frozen;

enum class PrefetchStep { kBucket, kRecord };

class Box : public Garbage {
 public:
  Box() = default;
  Box(const Box&) = delete;

  // Ends a box's life: now if that is quick, else in slices, and in any case not while it is frozen.
  static void discard(Box* box);

  virtual size_t size() const = 0;
  // In constant time; an estimate will do.
  virtual size_t memory_bytes() const = 0;
  virtual std::unique_ptr<Box> clone() const = 0;

  // Starts reading the content as it is now, while changes go on. Quick at any size. One at a time.
  virtual std::unique_ptr<Frozen> freeze() = 0;

  // A hint that this member is about to be looked up. Called once for each step, in order.
  virtual void prefetch(std::string_view /*member*/, PrefetchStep /*step*/) const {}

  // For hash fields with deadlines: no field falls due before this.
  virtual UnixMs next_deadline() const { return kNever; }

 private:
  friend Frozen;

  bool frozen_ = false;
  bool discarded_ = false;
};

// One part of a collection. A list or set has only names; a sorted set's value is its score's eight bytes.
struct Element {
  std::string_view name;
  std::string_view value;
  UnixMs deadline = kNever;
};

// A box's content at one moment, which a snapshot reads in slices. It keeps the box alive.
class Frozen {
 public:
  explicit Frozen(Box& box);
  Frozen(const Frozen&) = delete;
  virtual ~Frozen();

  size_t size() const { return size_; }

  // Passes on up to a few thousand elements, in order if they have one. Returns whether more remain.
  virtual bool read_some(FunctionRef<void(const Element&)> visit) = 0;
  // Memory spent on keeping old content that has not been read yet.
  virtual size_t preserved_bytes() const = 0;

 private:
  Box& box_;
  size_t size_;
};

}  // namespace rk
