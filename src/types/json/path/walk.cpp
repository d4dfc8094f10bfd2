// Finding a path's matches in a document.

#include <algorithm>
#include <span>

#include "types/json/path/filter.hpp"
#include "types/json/path/path.hpp"

namespace rk::json {
namespace {

using Steps = std::span<const Step>;
using MatchVisitor = FunctionRef<bool(const Match&)>;

// Work is counted in steps taken. Descendants, unions and filters multiply, so a short path could ask for
// years.
constexpr int64_t kWorkForAnyDocument = 4'000'000;
constexpr int64_t kWorkPerDocumentByte = 16;
constexpr int64_t kWorkPerMatch = 16;
constexpr int64_t kWorkPerPattern = 1000;
constexpr size_t kBytesComparedPerStep = 16;
constexpr size_t kInstructionsPerStep = 32;

// As in Redis, an index before the start stands for the start.
size_t from_start(int64_t index, Value array) {
  return index >= 0 ? index : std::max<int64_t>(index + static_cast<int64_t>(array.size()), 0);
}

// Its functions that take a visitor return whether to go on.
class PathWalk {
 public:
  PathWalk(Value root, WorkDone& done)
      : allowed_(kWorkForAnyDocument + kWorkPerDocumentByte * root.document_bytes()), done_(done) {}

  bool spend(int64_t work) {
    done_.steps += work;
    return !has_given_up();
  }
  bool has_given_up() const { return done_.steps > allowed_; }

  bool follow(const Match& from, Steps steps, MatchVisitor visit) {
    if (!spend(1 + from.name.size() / kBytesComparedPerStep)) return false;
    if (steps.empty()) return visit(from);
    if (!from.value.is_container()) return true;
    return std::visit([&](const auto& step) { return take(step, from, steps, visit); }, steps[0]);
  }

 private:
  // What "@" and "$" stand for. As in Redis, the "$" of a filter within a filter is where its own path began.
  struct Scope {
    Value current;
    Value root;
  };

  static Value start_of(const Match& match) {
    return match.parent == nullptr ? match.value : start_of(*match.parent);
  }
  static Match child(const Match& parent, const Items& items) {
    return {items.value(), &parent, items.name(), items.index(), parent.depth + 1};
  }

  bool take(const step::Name& step, const Match& from, Steps steps, MatchVisitor visit) {
    if (!from.value.is(Kind::kObject)) return true;
    const std::optional<Value> value = from.value.member(step.name);
    return !value || follow({*value, &from, step.name, 0, from.depth + 1}, steps.subspan(1), visit);
  }

  bool take(const step::Index& step, const Match& from, Steps steps, MatchVisitor visit) {
    if (!from.value.is(Kind::kArray)) return true;
    const size_t index = from_start(step.index, from.value);
    const std::optional<Value> value = from.value.element(index);
    return !value || follow({*value, &from, "", index, from.depth + 1}, steps.subspan(1), visit);
  }

  bool take(const step::Union& step, const Match& from, Steps steps, MatchVisitor visit) {
    return std::ranges::all_of(step.choices, [&](const auto& choice) {
      return spend(1) && std::visit([&](const auto& one) { return take(one, from, steps, visit); }, choice);
    });
  }

  bool take(const step::Slice& step, const Match& from, Steps steps, MatchVisitor visit) {
    if (!from.value.is(Kind::kArray)) return true;
    const size_t first = from_start(step.first, from.value);
    const size_t end = std::min(from_start(step.end, from.value), from.value.size());
    if (first >= end) return true;
    for (Items items(from.value, first); items.next() && items.index() < end;) {
      const bool is_chosen = (items.index() - first) % step.stride == 0;
      if (!(is_chosen ? follow(child(from, items), steps.subspan(1), visit) : spend(1))) return false;
    }
    return true;
  }

  bool take(const step::Children& step, const Match& from, Steps steps, MatchVisitor visit) {
    const Value root = start_of(from);
    for (Items items(from.value); items.next();) {
      const bool is_chosen = step.filter == nullptr || holds(*step.filter, {items.value(), root});
      if (!(is_chosen ? follow(child(from, items), steps.subspan(1), visit) : spend(1))) return false;
    }
    return true;
  }

  bool take(const step::Descendants& /*step*/, const Match& from, Steps steps, MatchVisitor visit) {
    if (!follow(from, steps.subspan(1), visit)) return false;
    for (Items items(from.value); items.next();) {
      if (!follow(child(from, items), steps, visit)) return false;
    }
    return true;
  }

  bool holds(const Filter& filter, const Scope& scope) {
    const auto part_holds = [&](const Filter& part) { return holds(part, scope); };
    const auto for_any_pair = [&](Filter::Test test) {
      return any_of(filter.left, scope, [&](Value left) {
        return any_of(filter.right, scope, [&](Value right) { return passes(filter, test, left, right); });
      });
    };
    switch (filter.test) {
      case Filter::Test::kAnyOf:
        return std::ranges::any_of(filter.parts, part_holds);
      case Filter::Test::kAllOf:
        return std::ranges::all_of(filter.parts, part_holds);
      case Filter::Test::kExists:
        return any_of(filter.left, scope, [](Value) { return true; });
      case Filter::Test::kNotEqual:
        return !for_any_pair(Filter::Test::kEqual);
      default:
        return for_any_pair(filter.test);
    }
  }

  bool any_of(const Term& term, const Scope& scope, FunctionRef<bool(Value)> test) {
    if (term.source == Term::Source::kLiteral) return spend(1) && test(Value(term.literal));
    const Match start{term.source == Term::Source::kRoot ? scope.root : scope.current};
    return !follow(start, term.steps, [test](const Match& match) { return !test(match.value); });
  }

  bool passes(const Filter& filter, Filter::Test test, Value left, Value right) {
    if (left.is_number() || left.kind() != right.kind())
      return test != Filter::Test::kMatches && compares(left, test, right);
    spend(left.packed_bytes() / kBytesComparedPerStep);
    if (test != Filter::Test::kMatches) return compares(left, test, right);
    // Redis looks for a pattern only in the document's own strings.
    if (!left.is(Kind::kString) || filter.left.source == Term::Source::kLiteral) return false;
    std::string room;
    if (filter.pattern) return is_found(*filter.pattern, left.as_text(room));
    if (!spend(kWorkPerPattern + right.packed_bytes())) return false;
    const Pattern pattern(right.as_text(room));
    return is_found(pattern, left.as_text(room));
  }

  // At worst, each byte is tried against every instruction of the pattern.
  bool is_found(const Pattern& pattern, std::string_view text) {
    return spend(text.size() * pattern.instruction_count() / kInstructionsPerStep) &&
           pattern.is_found_in(text);
  }

  int64_t allowed_;
  WorkDone& done_;
};

}  // namespace

Status Path::walk(Value root, FunctionRef<bool(const Match&)> visit, WorkDone* shared) const {
  static constexpr Error kTooMuchWork{"ERR the JSON path asks for too much work on this document"};
  WorkDone own;
  PathWalk walk(root, shared != nullptr ? *shared : own);
  walk.follow({root}, steps_, [&](const Match& match) { return walk.spend(kWorkPerMatch) && visit(match); });
  return walk.has_given_up() ? kTooMuchWork : Status(kOk);
}

Status Path::for_each_match(Value root, FunctionRef<void(Value)> visit, WorkDone* shared) const {
  return walk(
      root,
      [visit](const Match& match) {
        visit(match.value);
        return true;
      },
      shared);
}

Result<std::optional<Value>> Path::first_match(Value root, WorkDone* shared) const {
  std::optional<Value> first;
  RK_TRY(walk(
      root,
      [&](const Match& match) {
        first = match.value;
        return false;
      },
      shared));
  return first;
}

}  // namespace rk::json
