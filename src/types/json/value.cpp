#include "types/json/value.hpp"

#include <fast_float/fast_float.h>

#include "redkite/base/numbers.hpp"
#include "types/json/stored/packed.hpp"
#include "types/json/stored/tree.hpp"
#include "types/json/text/strings.hpp"

namespace rk::json {

Kind Value::kind() const {
  switch (*at_) {
    case mark::kOpenArray:
    case mark::kArrayNode:
      return Kind::kArray;
    case mark::kOpenObject:
    case mark::kObjectNode:
      return Kind::kObject;
    case '"':
      return Kind::kString;
    case 'n':
      return Kind::kNull;
    case 't':
    case 'f':
      return Kind::kBoolean;
    default:
      if (is_float_mark(*at_)) return Kind::kFloat;
  }
  // A float that is kept as text has a point.
  const char* at = at_ + 1;
  while (at < end_ && *at >= '0') ++at;
  return at < end_ && *at == '.' ? Kind::kFloat : Kind::kInteger;
}

bool Value::is_number() const { return is_float_mark(*at_) || (*at_ >= '-' && *at_ <= '9'); }

bool Value::is_container() const { return opens_container(*at_) || names_node(*at_); }

std::optional<int64_t> Value::as_integer() const { return to_integer(packed()); }

double Value::as_double() const {
  const char* at = at_;
  if (is_float_mark(*at)) return read_float(at);
  double number = 0;
  fast_float::from_chars(at, end_, number);
  return number;
}

std::string_view Value::as_text(std::string& room) const { return unquoted(packed(), room); }

bool Value::empty() const {
  if (names_node(*at_)) return size() == 0;
  return at_[1] == mark::kCloseArray || at_[1] == mark::kCloseObject;
}

size_t Value::size() const {
  if (names_node(*at_)) return tree_->item_count(node_at(at_));
  return empty() ? 0 : count_items(at_ + 1, end_);
}

std::optional<Value> Value::element(size_t index) const {
  if (empty()) return std::nullopt;
  if (names_node(*at_))
    return index < size() ? std::optional(tree_->item(node_at(at_), index)) : std::nullopt;
  const char* found = find_item(at_ + 1, end_, index);
  return found == nullptr ? std::nullopt : std::optional(moved_to(found));
}

std::optional<Value> Value::member(std::string_view name) const {
  if (names_node(*at_)) return tree_->member(node_at(at_), name);
  const char* found = empty() ? nullptr : find_member(at_ + 1, end_, name);
  return found == nullptr ? std::nullopt : std::optional(moved_to(found + name.size() + 1));
}

std::string_view Value::packed() const { return {at_, fills_block_ ? end_ : skip_item(at_, end_)}; }

void Value::for_each_span(FunctionRef<void(std::string_view)> visit) const {
  if (!names_node(*at_)) return visit(packed());
  tree_->for_each_span(node_at(at_), [visit](const Tree::Chunk*, std::string_view span) { visit(span); });
}

size_t Value::packed_bytes() const {
  size_t bytes = 0;
  for_each_span([&](std::string_view span) { bytes += span.size(); });
  return bytes;
}

size_t Value::document_bytes() const { return tree_ == nullptr ? end_ - at_ : tree_->packed_bytes(); }

Items::Items(Value container, size_t first)
    : value_(container.moved_to(container.at_)), next_index_(first), in_object_(container.is(Kind::kObject)) {
  if (container.empty()) {
    value_.at_ = value_.end_;
  } else if (names_node(*container.at_)) {
    node_ = node_at(container.at_);
    value_ = container.tree_->item(*node_, first);
    first_item_ = value_.at_;
  } else {
    first_item_ = find_item(container.at_ + 1, container.end_, first);
  }
}

bool Items::next() {
  const char* item = next_item();
  if (item == nullptr) return false;
  ++next_index_;
  if (in_object_) name_ = name_at(item, value_.end_);
  value_.at_ = in_object_ ? end_of(name_) + 1 : item;
  return true;
}

const char* Items::next_item() {
  if (first_item_ != nullptr) return std::exchange(first_item_, nullptr);
  const char* after = end_of(value_.packed());
  if (after != value_.end_) return *after == mark::kComma ? after + 1 : nullptr;
  if (!node_ || next_index_ == value_.tree_->item_count(*node_)) return nullptr;
  value_ = value_.tree_->item(*node_, next_index_);
  return value_.at_;
}

bool equal(Value a, Value b) {
  const Kind kind = a.kind();
  if (kind != b.kind()) return false;
  if (kind == Kind::kFloat) return a.as_double() == b.as_double();
  if (!a.is_container()) return a.packed() == b.packed();
  if (a.size() != b.size()) return false;
  for (Items ours(a), theirs(b); ours.next() && theirs.next();) {
    const std::optional<Value> other = ours.name() == theirs.name() ? theirs.value() : b.member(ours.name());
    if (!other || !equal(ours.value(), *other)) return false;
  }
  return true;
}

}  // namespace rk::json
