// Holds at most one object of each type, so that features can keep state in the engine or in a session
// without either naming them. Objects go in the reverse of the order in which they were completed.
#pragma once

#include <memory>
#include <vector>

namespace rk {

class TypeMap {
 public:
  TypeMap() = default;
  TypeMap(const TypeMap&) = delete;
  ~TypeMap() { clear(); }

  template <class T>
  T* find() const {
    return kIndex<T> < by_type_.size() ? static_cast<T*>(by_type_[kIndex<T>]) : nullptr;
  }

  // Makes the object from `values` if there is none yet.
  template <class T>
  T& get(auto&... values) {
    if (T* found = find<T>()) [[likely]] {
      return *found;
    }
    auto* made = new T(values...);
    adopt(kIndex<T>, made, [](void* object) { delete static_cast<T*>(object); });
    return *made;
  }

  void clear();

 private:
  struct Held {
    size_t index;
    void (*destroy)(void*);
  };

  static size_t next_index();
  template <class T>
  static inline const size_t kIndex = next_index();

  void adopt(size_t index, void* object, void (*destroy)(void*));

  std::vector<void*> by_type_;
  std::vector<Held> held_;
};

}  // namespace rk
