#include "types/json/path/targets.hpp"

#include <algorithm>

#include "redkite/base/bytes.hpp"
#include "types/json/stored/packed.hpp"

namespace rk::json {
namespace {

// A route is its steps back to back: a quoted name and a colon's mark, or an array's mark and an index. The
// index is inverted and big-endian, so that comparing routes as bytes puts higher indexes first.
constexpr size_t kIndexStepBytes = 1 + sizeof(uint32_t);

// It undoes itself.
uint32_t turn_index(uint32_t index) { return __builtin_bswap32(~index); }

}  // namespace

Route::Route(const Match& match) { append_steps(match); }

void Route::append_steps(const Match& match) {
  if (match.parent == nullptr) return;
  append_steps(*match.parent);
  if (!match.name.empty()) return append_name(match.name);
  char step[kIndexStepBytes] = {mark::kOpenArray};
  store(step + 1, turn_index(match.index));
  bytes_.append(step, sizeof step);
}

void Route::append_name(std::string_view name) { bytes_.append(name).push_back(mark::kColon); }

Route Route::to_member(std::string_view name) const {
  Route longer = *this;
  longer.append_name(name);
  return longer;
}

std::optional<Place> Route::follow(Value root) const {
  Place place{root};
  for (const char *at = bytes_.data(), *end = end_of(bytes_); at < end;) {
    const bool is_index = *at == mark::kOpenArray;
    if (!place.value.is(is_index ? Kind::kArray : Kind::kObject)) return std::nullopt;
    place.parent = place.value;
    place.name = is_index ? "" : name_at(at, end);
    place.index = is_index ? turn_index(load<uint32_t>(at + 1)) : 0;
    const auto value = is_index ? place.parent.element(place.index) : place.parent.member(place.name);
    if (!value) return std::nullopt;
    place.value = *value;
    at += is_index ? kIndexStepBytes : place.name.size() + 1;
  }
  return place;
}

bool Route::goes_before(const Route& other) const {
  const size_t shared = std::min(bytes_.size(), other.bytes_.size());
  const int order = std::memcmp(bytes_.data(), other.bytes_.data(), shared);
  return order == 0 ? bytes_.size() > other.bytes_.size() : order < 0;
}

Result<Targets> Targets::find(Value root, const Path& path, Wanted is_wanted) {
  static constexpr Error kTooMany{"ERR the JSON path matches too many values to change at once"};
  constexpr size_t kMostMemoryBytes = size_t{1} << 30;
  Targets found;
  Status refusal;
  size_t memory_bytes = 0;
  RK_TRY(path.walk(root, [&](const Match& match) {
    Result<bool> wanted = is_wanted(match);
    if (!wanted.ok()) {
      refusal = wanted.status();
    } else if (*wanted) {
      const Place place{match.value, match.parent == nullptr ? Value() : match.parent->value, match.name,
                        match.index};
      found.targets_.push_back({Route(match), place, found.match_count_});
      memory_bytes += sizeof(Target) + found.targets_.back().route.memory_bytes();
      if (memory_bytes > kMostMemoryBytes) refusal = kTooMany;
    }
    ++found.match_count_;
    return refusal.ok();
  }));
  RK_TRY(refusal);
  return found;
}

void Targets::put_inner_first() {
  std::ranges::sort(targets_, [](const Target& a, const Target& b) {
    return a.route == b.route ? a.rank < b.rank : a.route.goes_before(b.route);
  });
}

void Targets::keep_outermost() {
  if (targets_.size() < 2) return;
  put_inner_first();
  // From the back, each target comes just before those that lie inside it.
  auto kept = targets_.rbegin();

  for (auto target = std::next(kept); target != targets_.rend(); ++target) {
    if (target->route.leads_through(kept->route) && target->route != kept->route) continue;
    if (++kept != target) *kept = std::move(*target);
  }
  targets_.erase(targets_.begin(), std::next(kept).base());
}

Status Targets::change_each(Document& document, FunctionRef<Status(const Target&)> change) {
  const uint32_t changes_before = document.changes();
  for (Target& target : targets_) {
    if (document.changes() != changes_before) {
      const std::optional<Place> place = target.route.follow(document.root());
      if (!place) continue;
      target.place = *place;
    }
    RK_TRY(change(target));
  }
  return kOk;
}

}  // namespace rk::json
