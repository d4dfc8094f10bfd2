#include "redkite/keyspace/compactor.hpp"

#include <cstdlib>

#include "redkite/base/hash.hpp"
#include "redkite/storage/relocator.hpp"

namespace rk {
namespace {

constexpr int kPagesPerStep = 64;
constexpr size_t kKeysWalkedPerStep = 256;
constexpr int64_t kShortestRestMs = 250;
constexpr int64_t kLongestRestMs = 30'000;

}  // namespace

Compactor::~Compactor() {
  while (state_ != State::kResting && memory::chunks.has_closed_pages()) memory::chunks.reopen_page();
}

bool Compactor::step() {
  const bool moved_entries = keyspace_.compact_some();
  const bool moved_segments = memory::segments.is_sparse() && compact_segments();
  return advance_pass() || moved_entries || moved_segments;
}

bool Compactor::advance_pass() {
  switch (state_) {
    case State::kResting:
      if (!is_pass_worthwhile()) return false;
      closed_pages_ = reopened_pages_ = 0;
      db_ = 0;
      state_ = State::kClosing;
      break;
    case State::kClosing:
      close_some_pages();
      break;
    case State::kWalking:
      if (!unfinished_.empty()) {
        resume_some_boxes();
      } else if (db_ < keyspace_.database_count()) {
        walk_some_keys();
      } else {
        state_ = State::kReopening;
      }
      break;
    case State::kReopening:
      reopen_some_pages();
      break;
  }
  return true;
}

// A pass looks at every key, so what it can free has to be a fair share of all the data.
bool Compactor::is_pass_worthwhile() const {
  const size_t least_bytes = memory::slab_bytes() / 20 + (size_t{1} << 20);
  return memory::chunks.slack_bytes() > least_bytes &&
         std::abs(keyspace_.now() - last_pass_at_) >= rest_ms_ &&
         memory::chunks.reclaimable_bytes() > least_bytes;
}

void Compactor::close_some_pages() {
  for (int count = 0; count < kPagesPerStep; ++count, ++closed_pages_) {
    if (memory::chunks.close_sparse_page()) continue;
    state_ = State::kWalking;
    return;
  }
}

void Compactor::walk_some_keys() {
  Relocator relocator;
  cursor_ = keyspace_.table(db_).scan(cursor_, kKeysWalkedPerStep, [&](Entry& entry) {
    if (const auto resume_at = compact_box(entry, relocator, 0))
      unfinished_.push_back({db_, std::string(entry.key()), *resume_at});
  });
  if (cursor_ == 0) ++db_;
}

void Compactor::resume_some_boxes() {
  Relocator relocator;
  while (relocator.has_budget() && !unfinished_.empty()) {
    Unfinished& box = unfinished_.front();
    Entry* entry = keyspace_.table(box.db).find(box.key, hash_of(box.key));
    const auto resume_at = entry == nullptr ? std::nullopt : compact_box(*entry, relocator, box.units_done);
    if (resume_at) {
      box.units_done = *resume_at;
    } else {
      unfinished_.pop_front();
    }
  }
}

// Gives where to go on from, unless it has finished.
std::optional<size_t> Compactor::compact_box(Entry& entry, Relocator& relocator, size_t units_done) {
  if (!entry.boxed() || entry.box()->is_frozen()) return std::nullopt;
  if (!relocator.has_budget()) return units_done;
  relocator.start_box(units_done);
  if (std::unique_ptr<Box> successor = entry.box()->move_out(relocator)) {
    const std::unique_ptr<Box> emptied(entry.box());
    store(entry.value_data(), successor.release());
  }
  entry.box()->compact(relocator);
  Keyspace::Stats& stats = keyspace_.stats;
  if (units_done == 0) ++(relocator.moved_blocks > 0 ? stats.moved_keys : stats.unmoved_keys);
  stats.moved_blocks += std::exchange(relocator.moved_blocks, 0);
  stats.unmoved_blocks += std::exchange(relocator.unmoved_blocks, 0);
  return relocator.resume_at();
}

void Compactor::reopen_some_pages() {
  for (int count = 0; count < kPagesPerStep && memory::chunks.has_closed_pages(); ++count, ++reopened_pages_)
    memory::chunks.reopen_page();
  if (memory::chunks.has_closed_pages()) return;
  const bool achieved_little = reopened_pages_ > closed_pages_ * 3 / 4;
  rest_ms_ = achieved_little ? std::clamp(2 * rest_ms_, kShortestRestMs, kLongestRestMs) : 0;
  last_pass_at_ = keyspace_.now();
  state_ = State::kResting;
}

}  // namespace rk
