// A path into JSON documents, compiled once from text in either of Redis's syntaxes. A JSONPath is "$", or
// starts with "$." or "$[". Anything else is a legacy path, which has the same steps without the "$".
// docs/json.md has the grammar.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "redkite/base/status.hpp"
#include "types/json/value.hpp"

namespace rk::json {

// A value that a path has reached, and the way to it. It lasts only for the visit.
struct Match {
  Value value;
  const Match* parent = nullptr;  // Null for the root.
  std::string_view name;          // Quoted, if the parent is an object.
  size_t index = 0;               // If the parent is an array.
  size_t depth = 0;
};

struct Filter;

// The steps of a path. Names are quoted, and negative indexes count from the end.
namespace step {
struct Name {
  std::string name;
};
struct Index {
  int64_t index;
};
struct Union {
  std::vector<std::variant<Name, Index>> choices;
};
struct Slice {
  int64_t first = 0;
  int64_t end = INT64_MAX;
  int64_t stride = 1;
};
struct Children {
  std::shared_ptr<const Filter> filter;  // Null for all of them.
};
// The value itself and everything inside it. Another step always follows.
struct Descendants {};
}  // namespace step
using Step =
    std::variant<step::Name, step::Index, step::Union, step::Slice, step::Children, step::Descendants>;

// Paths that are given the same one share the allowance of one path.
struct WorkDone {
  int64_t steps = 0;
};

class Path {
 public:
  static constexpr size_t kLongestText = size_t{64} * 1024;
  static constexpr size_t kMostSteps = 512;  // With those of its filters.
  static constexpr size_t kDeepestFilter = 32;

  static Result<Path> compile(std::string_view text);
  // Of what `compile` has refused: whether that is for its grammar, and not for a limit.
  static bool is_syntax_error(const Status& refusal) { return refusal.error().code() == "Error"; }
  static bool is_legacy(std::string_view text) {
    return text != "$" && !text.starts_with("$.") && !text.starts_with("$[");
  }

  // Only a union, or one descendant step after another, can reach a value twice.
  static bool may_repeat_matches(std::string_view text) {
    return text.find(',') != std::string_view::npos || text.find("..") != text.rfind("..");
  }

  bool is_legacy() const { return is_legacy_; }
  bool is_root() const { return steps_.empty(); }
  // Whether it has only single names and indexes, and so can match only one value.
  bool is_definite() const;
  const std::vector<Step>& steps() const { return steps_; }
  // Without its last step.
  Path parent() const;

  // These go in Redis's order, and may visit a value more than once. They fail only if the path asks for an
  // amount of work that is out of all proportion to the document, and may have visited some matches by then.
  Status for_each_match(Value root, FunctionRef<void(Value)> visit, WorkDone* shared = nullptr) const;
  // It stops when `visit` returns false.
  Status walk(Value root, FunctionRef<bool(const Match&)> visit, WorkDone* shared = nullptr) const;
  Result<std::optional<Value>> first_match(Value root, WorkDone* shared = nullptr) const;

 private:
  std::vector<Step> steps_;
  bool is_legacy_ = false;
};

}  // namespace rk::json
