// The write gate. Edit<T> is the only way to change a key. Commands, scripts, expiry and eviction all use
// what is behind it, so nobody has a list of side effects to remember.
//
// Before its first real change it lets a running snapshot save the old value. When it goes out of scope
// having changed something, it counts the changes (which marks the call for the AOF and replicas), breaks
// WATCH, invalidates tracking clients, marks waiters ready, publishes its event and removes an emptied
// collection. An edit that changed nothing does none of this. An effect that nobody listens to costs one
// branch.
//
// Views taken from an Edit die at its next change. Never keep an Edit beyond its command.
#pragma once

#include <utility>

#include "redkite/keyspace/keyspace.hpp"

namespace rk {

template <Value T>
class [[nodiscard]] Edit {
 public:
  // The key is absent or holds a T, unless the first change replaces its value. `event` must be static.
  Edit(OpenKey& key, const Event& event) : key_(&key), event_(&event), value_(key, T::kType) {
    if constexpr (!std::same_as<T, AnyValue>) key.expand_unless_overwriting();
  }
  Edit(Edit&& other) noexcept
      : key_(std::exchange(other.key_, nullptr)),
        event_(other.event_),
        value_(other.value_),
        erased_(other.erased_) {}
  ~Edit() { finish(); }

  bool exists() const { return value_.exists(); }
  bool changed() const { return erased_ || value_.changes() > 0; }
  T& operator*() { return value_; }
  T* operator->() { return &value_; }

  void erase() {
    erased_ |= exists();
    key_->erase();
  }

  // Replaces the event that is to be published.
  void announce_as(const Event& event) { event_ = &event; }
  // Publishes the event so far, if anything has changed, and makes `event` the next.
  void then(const Event& event) {
    if (changed()) key_->announce(*event_);
    event_ = &event;
  }
  // Names a hash field that the next event is about.
  void mention(std::string_view field) { key_->mention(field); }

  // Ends the edit early, to choose the order of two keys' events.
  void finish() {
    if (key_ == nullptr) return;
    bool emptied = false;
    if constexpr (T::kVanishesWhenEmpty)
      emptied = exists() && value_.entry()->type() == T::kType && value_.empty();
    std::exchange(key_, nullptr)->close(*event_, value_.changes() + (erased_ ? 1 : 0), emptied);
  }

 private:
  OpenKey* key_;
  const Event* event_;
  T value_;
  bool erased_ = false;
};

}  // namespace rk
