#include "features/search/aggregate/cursors.hpp"

#include "features/search/settings.hpp"
#include "redkite/base/random.hpp"
#include "redkite/config/config.hpp"

namespace rk::search::aggregate {

Cursors::Kept::Kept(Cursors& owner, int64_t id, Cursor kept)
    : cursor(std::move(kept)), idle_timer(owner.engine_.scheduler, [&owner, id] { owner.remove(id); }) {
  idle_timer.start(cursor.options.idle_limit_ms);
}

Cursors::Cursors(Engine& engine)
    : engine_(engine),
      on_drop_(engine.feature<Catalog>().before_drop, [this](const Index& index) { remove_all_of(index); }),
      on_count_(engine.feature<Catalog>().count_cursors, [this](const Index& index, CursorCounts& counts) {
        counts.of_index = count_of(index);
        counts.idle = counts.total = by_id_.size();
      }) {}

size_t Cursors::count_of(const Index& index) const {
  const auto found = counts_.find(&index);
  return found == counts_.end() ? 0 : found->second;
}

Status Cursors::check_room(const Index& index, size_t bytes) const {
  const int64_t most = *engine_.config.of<SearchSettings>().most_cursors;
  if (std::cmp_greater_equal(count_of(index), most)) {
    return fail("SEARCH_LIMIT_OVER INDEX_CURSOR_LIMIT of {} has been reached for an index", most);
  }
  if (bytes_ + bytes > kMostBytes) {
    return fail("SEARCH_LIMIT_OVER All cursors together may use at most {} MB of memory", kMostBytes >> 20);
  }
  return kOk;
}

int64_t Cursors::add(Cursor&& cursor) {
  // Some clients keep an ID in 32 bits.
  int64_t id = 0;
  while (id == 0 || by_id_.contains(id)) id = static_cast<int64_t>(random_below(INT32_MAX));
  ++counts_[cursor.index];
  bytes_ += cursor.bytes;
  by_id_.try_emplace(id, *this, id, std::move(cursor));
  return id;
}

Cursor* Cursors::find(const Index& index, int64_t id) {
  const auto found = by_id_.find(id);
  if (found == by_id_.end() || found->second.cursor.index != &index) return nullptr;
  auto& [cursor, idle_timer] = found->second;
  idle_timer.start(cursor.options.idle_limit_ms);
  return &cursor;
}

void Cursors::remove(int64_t id) {
  const auto removed = by_id_.extract(id);
  const Cursor& cursor = removed.mapped().cursor;
  bytes_ -= cursor.bytes;
  if (--counts_[cursor.index] == 0) counts_.erase(cursor.index);
}

void Cursors::remove_all_of(const Index& index) {
  for (auto next = by_id_.begin(); next != by_id_.end();) {
    const auto& [id, kept] = *next++;
    if (kept.cursor.index == &index) remove(id);
  }
}

}  // namespace rk::search::aggregate
