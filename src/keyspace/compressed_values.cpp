// The keyspace's side of compression: handlers see only plain values, and a change of form is no change.

#include <algorithm>

#include "redkite/keyspace/keyspace.hpp"

namespace rk {

const Entry* Keyspace::plain_copy_of(const Entry& compressed) {
  ++copy_count_;
  return &*copies_.emplace_back(compressed);
}

void Keyspace::drop_copies(size_t kept) {
  for (; copy_count_ > kept; --copy_count_) copies_.pop_back();
}

void Keyspace::change_form(int db, uint64_t hash, Entry& old, Entry* replacement) {
  RK_DCHECK(std::ranges::none_of(
      open_keys_, [&old](const auto& open) { return open->edits_ > 0 && open->entry_ == &old; }));
  ++layout_changes_;
  if (replacement->compressed()) KeySizes::remember_class(*replacement, old);
  tables_[db]->entries.update(&old, replacement, hash);
  Entry::destroy(&old);
}

bool Keyspace::must_stay_plain(const Entry& entry) const {
  return std::ranges::any_of(plain_tests_, [&entry](const auto test) { return test(entry); });
}

bool Keyspace::has_evictable_keys() const {
  return usage.policy().order != EvictionPolicy::Order::kNone &&
         std::ranges::any_of(tables_, [this](const auto& table) {
           return table->entries.evictable_count(usage.policy().volatile_only) > 0;
         });
}

void OpenKey::expand() {
  Entry* const compressed = entry_;
  adopt(make_plain_entry(*compressed));
  Entry::destroy(compressed);
  keyspace_.signals.left_plain(db_, hash_, *entry_);
}

}  // namespace rk
