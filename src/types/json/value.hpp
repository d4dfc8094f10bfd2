// Read access to one value of a JSON document. A Value is a few pointers, and dies when the document changes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "redkite/base/function_ref.hpp"

namespace rk::json {

class Tree;

// A number that was written with a point or an exponent is a float, and so is one too large for 64 bits.
enum class Kind : uint8_t { kNull, kBoolean, kInteger, kFloat, kString, kArray, kObject };

class Value {
 public:
  Value() = default;
  // One whole value in the packed form.
  explicit Value(std::string_view packed)
      : at_(packed.data()), end_(packed.data() + packed.size()), fills_block_{true} {}

  Kind kind() const;
  bool is(Kind wanted) const { return kind() == wanted; }
  bool is_number() const;
  bool is_container() const;

  // Each of these is only for its own kind.
  bool as_bool() const { return *at_ == 't'; }
  // Nothing for an integer above INT64_MAX.
  std::optional<int64_t> as_integer() const;
  // For integers too.
  double as_double() const;
  // The result lies in `room` if the string has escapes, and otherwise in the document.
  std::string_view as_text(std::string& room) const;

  // These are for arrays and objects. `Items` goes through their content.
  bool empty() const;
  size_t size() const;
  std::optional<Value> element(size_t index) const;
  // `name` is quoted, as `quoted` in text/strings.hpp gives it.
  std::optional<Value> member(std::string_view name) const;

  // Its own bytes. For a container that is a node of a tree, those only name the node.
  std::string_view packed() const;
  // All of its packed form, in order and with the nodes spelt out.
  void for_each_span(FunctionRef<void(std::string_view)> visit) const;
  // The size of that.
  size_t packed_bytes() const;
  // The same for the whole document, or an estimate, in constant time. Only for a document's root.
  size_t document_bytes() const;

 private:
  friend class Document;
  friend class Items;
  friend Tree;

  Value(const char* at, const char* end, const Tree* tree, uint32_t piece)
      : at_(at), end_(end), tree_(tree), piece_(piece) {}
  Value moved_to(const char* at) const { return {at, end_, tree_, piece_}; }

  const char* at_ = nullptr;
  const char* end_ = nullptr;   // Of the block that it lies in.
  const Tree* tree_ = nullptr;  // Only in a large document.
  uint32_t piece_ = 0;
  bool fills_block_ = false;  // It goes on to `end_`, so even a long string's end is known at once.
};

// Goes through an array or an object:
//
//   for (Items items(array); items.next();) sum += items.value().as_double();
class Items {
 public:
  // `first` must be less than the container's size, or zero.
  explicit Items(Value container, size_t first = 0);

  bool next();
  Value value() const { return value_; }
  size_t index() const { return next_index_ - 1; }
  // A member's quoted name, which `unquoted` in text/strings.hpp turns into text. Empty for an element.
  std::string_view name() const { return name_; }

 private:
  const char* next_item();

  Value value_;
  std::string_view name_;
  const char* first_item_ = nullptr;  // Until `next` has taken it.
  size_t next_index_;
  std::optional<uint32_t> node_;
  bool in_object_;
};

// Integers differ from floats, and the order of an object's members makes no difference.
bool equal(Value a, Value b);

}  // namespace rk::json
