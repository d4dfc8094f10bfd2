// What every value type is built on. String, List, Hash and the rest are small handles that derive from
// ValueHandle and give meaning to its bytes or its box. A handle on an absent key acts as an empty value, and
// its first change creates the key.
//
// The only ways to get at writable bytes tell the value's ValueOwner first, which is how the write gate
// learns of every change. So a type calls them only when it is sure to change something, and once per element
// changed: each call counts toward the `save` rules. Views die at the next change.
#pragma once

#include <concepts>
#include <memory>
#include <string_view>

#include "redkite/storage/record.hpp"

namespace rk {

// Where a changeable value lives: a key of a database, or an Owned.
class ValueOwner {
 public:
  std::string_view key() const { return key_; }
  Entry* entry() const { return entry_; }

  virtual void before_change() = 0;
  // Instead of that, if only the key's deadline changes.
  virtual void before_deadline_change() { before_change(); }
  // The entry is new, has moved, or has another deadline.
  virtual void adopt(Entry* entry) = 0;
  // Gives its compressed value the plain form, which is no change.
  virtual void expand() {}

 protected:
  ~ValueOwner() = default;

  std::string_view key_;
  Entry* entry_ = nullptr;
};

class ValueHandle {
 public:
  ValueHandle(const Entry* entry, Type type) : read_only_(entry), type_(type) {}
  ValueHandle(ValueOwner& owner, Type type) : owner_(&owner), type_(type) {}

  const Entry* entry() const { return owner_ != nullptr ? owner_->entry() : read_only_; }
  bool exists() const { return entry() != nullptr; }
  UnixMs deadline() const { return exists() ? entry()->deadline() : kNever; }
  uint32_t changes() const { return changes_; }

  // The value must exist.
  void set_deadline(UnixMs deadline);
  // These replace the value, of whatever type, and its deadline. `source` exists, and is another key;
  // take_from leaves it an empty string.
  void copy_from(const Entry& source);
  void take_from(ValueHandle& source);

 protected:
  bool boxed() const { return exists() && entry()->boxed(); }
  std::string_view bytes() const {
    const Entry* stored = entry();
    if (stored == nullptr) return "";
    if (stored->compressed()) [[unlikely]] {
      return expand().value();
    }
    return stored->value();
  }
  template <std::derived_from<Box> B>
  const B& box() const {
    return static_cast<const B&>(*entry()->box());
  }

  char* change_bytes() { return begin_change()->value_data(); }
  template <std::derived_from<Box> B>
  B& change_box() {
    return static_cast<B&>(*begin_change()->box());
  }
  // For what is worth no save, replay or event of its own. Only a running snapshot hears of it.
  template <std::derived_from<Box> B>
  B& touch_box() {
    owner_->before_change();
    return static_cast<B&>(*owner_->entry()->box());
  }
  // Like resize, as part of a change that has already begun.
  char* refit(size_t size) { return reshape(size, deadline()); }
  // Once the first field's deadline lies at kFirstDeadlineAt.
  void note_packed_deadlines() { owner_->entry()->set_form(Form::kPackedHashWithDeadlines); }
  // For a change that has touched more than one element.
  void count_more_changes(size_t count) { changes_ += count; }
  // Keeps the leading bytes. If they have to move, it takes `spare_bytes` more, to grow into later.
  char* resize(size_t size, size_t spare_bytes = 0);
  // Replaces `removed` bytes at `offset` with room for `added`, and gives that room.
  char* splice(size_t offset, size_t removed, size_t added);
  // Drops the old bytes or box, of whatever type, and gives room for new bytes.
  char* overwrite(size_t size, UnixMs deadline);
  // Drops the old bytes or box, and keeps the deadline.
  template <std::derived_from<Box> B>
  B& become(std::unique_ptr<B> box) {
    return become(std::move(box), deadline());
  }
  template <std::derived_from<Box> B>
  B& become(std::unique_ptr<B> box, UnixMs new_deadline) {
    B& kept = *box;
    store_box(box.release(), new_deadline);
    return kept;
  }

 private:
  friend class ExtensionHandle;

  [[gnu::cold, gnu::noinline]] const Entry& expand() const;
  Entry* begin_change() {
    ++changes_;
    owner_->before_change();
    return owner_->entry();
  }
  char* reshape(size_t size, UnixMs deadline, size_t spare_bytes = 0);
  void copy_bytes_from(const Entry& source);
  void store_box(Box* box, UnixMs deadline);

  const Entry* read_only_ = nullptr;
  ValueOwner* owner_ = nullptr;
  uint32_t changes_ = 0;
  Type type_;
};

// The base of every type but the six core ones. It keeps the type's number behind the bytes, out of sight.
class ExtensionHandle : public ValueHandle {
 public:
  using ValueHandle::ValueHandle;

 protected:
  std::string_view bytes() const {
    const std::string_view all = ValueHandle::bytes();
    return exists() ? all.substr(0, all.size() - sizeof(Type)) : all;
  }
  char* refit(size_t size) { return end_with_type(ValueHandle::refit(size + sizeof(Type)), size); }
  char* resize(size_t size, size_t spare_bytes = 0) {
    return end_with_type(ValueHandle::resize(size + sizeof(Type), spare_bytes), size);
  }
  char* splice(size_t offset, size_t removed, size_t added) {
    return exists() ? ValueHandle::splice(offset, removed, added) : resize(added);
  }
  char* overwrite(size_t size, UnixMs deadline) {
    return end_with_type(ValueHandle::overwrite(size + sizeof(Type), deadline), size);
  }

 private:
  char* end_with_type(char* content, size_t size) const {
    store(content + size, type_);
    return content;
  }
};

// A value type derives from ValueHandle or ExtensionHandle, inherits its constructors and names its kType. If
// it has `empty()` and sets kVanishesWhenEmpty, the write gate removes its key when an edit leaves it empty.
template <class T>
concept Value = std::derived_from<T, ValueHandle> &&
    (std::derived_from<T, ExtensionHandle> == is_extension(T::kType));

// A value of whatever type, for commands that only delete, move or time it.
struct AnyValue : ValueHandle {
  static constexpr Type kType = Type::kString;
  static constexpr bool kVanishesWhenEmpty = false;

  using ValueHandle::ValueHandle;
};

// Read access to a value. It dies when the key changes.
template <Value T>
class View {
 public:
  explicit View(const Entry* entry) : value_(entry, T::kType) {}

  bool exists() const { return value_.exists(); }
  const T& operator*() const { return value_; }
  const T* operator->() const { return &value_; }

 private:
  T value_;
};

// A value outside any database: a result being computed, or a key being loaded. `key` must outlive it.
template <Value T>
class Owned final : private ValueOwner {
 public:
  explicit Owned(std::string_view key = "") : value_(*this, T::kType) { key_ = key; }
  Owned(const Owned&) = delete;
  ~Owned() {
    if (entry_ != nullptr) Entry::destroy(entry_);
  }

  T& operator*() { return value_; }
  T* operator->() { return &value_; }
  // Null if nothing was ever put in.
  [[nodiscard]] Entry* release() { return std::exchange(entry_, nullptr); }

 private:
  void before_change() override {}
  void adopt(Entry* entry) override { entry_ = entry; }

  T value_;
};

}  // namespace rk
