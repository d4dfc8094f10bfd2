// The values that a command is about to change. A change ends the life of every Value, so each target is kept
// as the way to it, and is found again when its turn comes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/json/document.hpp"
#include "types/json/path/path.hpp"

namespace rk::json {

// A value and its place in its parent. For the root there is only the value.
struct Place {
  Value value;
  Value parent;
  std::string_view name;
  size_t index = 0;
};

// The names and indexes that lead from the root to a value.
class Route {
 public:
  explicit Route(const Match& match);

  Route to_member(std::string_view name) const;
  // The place's name lies in the route.
  std::optional<Place> follow(Value root) const;

  bool leads_through(const Route& outer) const { return bytes_.starts_with(outer.bytes_); }
  // An order in which no change disturbs a later route: inner values first, and an array's from its end.
  bool goes_before(const Route& other) const;
  size_t memory_bytes() const { return bytes_.size(); }
  bool operator==(const Route&) const = default;

 private:
  void append_steps(const Match& match);
  void append_name(std::string_view name);

  std::string bytes_;
};

struct Target {
  Route route;
  Place place;
  size_t rank;  // Among all of the path's matches, wanted or not.
};

class Targets {
 public:
  // An error from this refuses the whole command, before anything has changed.
  using Wanted = FunctionRef<Result<bool>(const Match&)>;

  static Result<Targets> find(Value root, const Path& path, Wanted is_wanted);

  size_t size() const { return targets_.size(); }
  bool empty() const { return targets_.empty(); }
  size_t match_count() const { return match_count_; }

  // They start in the path's order. This is for changes that move an array's elements.
  void put_inner_first();
  // The same, and it leaves out those that lie inside another.
  void keep_outermost();
  // The document must still be as it was. A target that earlier changes have removed is passed over.
  Status change_each(Document& document, FunctionRef<Status(const Target&)> change);

 private:
  std::vector<Target> targets_;
  size_t match_count_ = 0;
};

}  // namespace rk::json
