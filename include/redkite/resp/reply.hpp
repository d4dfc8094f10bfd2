// Where a handler writes its answer. Handlers name the RESP3 shape; the writer knows what RESP2 has instead,
// or builds Lua values. A header (array, map, ...) is followed by that many elements.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>

#include "redkite/base/status.hpp"

namespace rk {

class Reply {
 public:
  enum class Shape { kArray, kMap, kSet, kPush };
  // A header whose count comes later. Close the latest first.
  struct Open {
    size_t position;
  };

  virtual ~Reply() = default;

  virtual Ok simple(std::string_view text) = 0;
  // For an error inside an array. A handler that fails as a whole returns its error instead.
  virtual Ok error(const Error& error) = 0;
  virtual Ok integer(int64_t value) = 0;
  virtual Ok bulk(std::string_view bytes) = 0;
  virtual Ok null() = 0;
  virtual Ok null_array() = 0;
  virtual Ok boolean(bool value) = 0;
  virtual Ok real(double value) = 0;
  // A double that the caller has printed in its own way.
  virtual Ok real_text(std::string_view digits) = 0;
  virtual Ok big_number(std::string_view digits) = 0;
  virtual Ok verbatim(std::string_view text, std::string_view format = "txt") = 0;
  virtual Ok header(Shape shape, size_t count) = 0;
  virtual Open open() = 0;
  virtual Ok close(Open open, size_t count, Shape shape = Shape::kArray) = 0;

  Ok ok() { return simple("OK"); }
  Ok array(size_t count) { return header(Shape::kArray, count); }
  Ok map(size_t pair_count) { return header(Shape::kMap, pair_count); }
  Ok set(size_t count) { return header(Shape::kSet, count); }
  Ok push(size_t count) { return header(Shape::kPush, count); }

  // Members with their scores: an array of pairs in RESP3, flat in RESP2. Start each with pair().
  Ok pairs(size_t count) { return array(resp3_ ? count : 2 * count); }
  Ok pair() { return resp3_ ? array(2) : kOk; }

  // Results by key, as XREAD's: a map in RESP3, an array of pairs in RESP2. Start each with
  // keyed_result(key).
  Ok keyed(size_t count) { return resp3_ ? map(count) : array(count); }
  Ok close_keyed(Open open, size_t count) { return close(open, count, resp3_ ? Shape::kMap : Shape::kArray); }
  Ok keyed_result(std::string_view key) {
    if (!resp3_) array(2);
    return bulk(key);
  }

  // Chooses by type.
  Ok value(std::string_view bytes) { return bulk(bytes); }
  Ok value(std::integral auto number) { return integer(number); }
  Ok value(double number) { return real(number); }
  template <class T>
  Ok value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : null();
  }
  Ok field(std::string_view name, const auto& content) {
    bulk(name);
    return value(content);
  }
  // A field as Redis's modules write it, whose name is a simple string.
  Ok titled(std::string_view title, const auto& content) {
    simple(title);
    return value(content);
  }
  Ok array_of(const auto&... elements) {
    array(sizeof...(elements));
    (value(elements), ...);
    return kOk;
  }
  Ok values(const auto& range, Shape shape = Shape::kArray) {
    header(shape, range.size());
    for (const auto& element : range) value(element);
    return kOk;
  }

  bool speaks_resp3() const { return resp3_; }
  void speak_resp(int64_t version) { resp3_ = version == 3; }

 protected:
  bool resp3_ = false;
};

}  // namespace rk
