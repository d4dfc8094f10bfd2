// The side effects of an edit, all in one place.

#include "keyspace/database_walk.hpp"
#include "keyspace/slot_index.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/keyspace/keyspace.hpp"

namespace rk {
namespace {

constexpr Event kNew{"new", kNewKeyEvents};
constexpr Event kOverwritten{"overwritten", kOverwrittenEvents};
constexpr Event kTypeChanged{"type_changed", kTypeChangedEvents};

}  // namespace

void OpenKey::before_change() {
  if (keyspace_.signals.before_change.heard()) report_old_value();
  if (table_->walk != nullptr && entry_ != nullptr) table_->walk->before_change(*entry_, hash_);
}

void OpenKey::before_deadline_change() {
  if (keyspace_.signals.before_change.heard()) report_old_value();
  if (table_->walk != nullptr) table_->walk->before_deadline_change(*entry_, hash_);
}

void OpenKey::adopt(Entry* entry) {
  if (entry_ != nullptr) {
    if (entry != entry_) ++keyspace_.layout_changes_;
    table_->entries.update(entry_, entry, hash_);
  } else {
    entry->set_marked(table_->walk != nullptr && table_->walk->has_yet_to_reach(hash_));
    keyspace_.usage.note_birth(*entry, hash_, table_->entries.size(), keyspace_.now_);
    ++keyspace_.births_;
    table_->entries.insert(entry, hash_);
    if (keyspace_.has_slots()) keyspace_.slots_->add(entry->key(), hash_);
  }
  entry_ = entry;
}

inline void OpenKey::pass_tap(Sighting::Kind kind) {
  if (keyspace_.tap.lets_through(kind, hash_)) [[unlikely]] {
    report_sighting(kind);
  }
}

void OpenKey::report_sighting(Sighting::Kind kind) const {
  using Manner = Sighting::Manner;
  Manner manner = kind == Sighting::kWrite && (overwriting_ || !existed_) ? Manner::kWhole : Manner::kUsual;
  if (cause_ != Cause::kCommand) manner = cause_ == Cause::kExpiry ? Manner::kExpiry : Manner::kEviction;
  keyspace_.tap.sighted({kind, manner, db_, key_, hash_, entry_});
}

void OpenKey::erase() {
  pass_tap(Sighting::kRemoval);
  if (entry_ == nullptr) return keyspace_.signals.erased_while_absent(db_, key_);
  before_change();
  ++keyspace_.layout_changes_;
  if (cause_ != Cause::kEviction) keyspace_.usage.note_removal(*entry_, hash_, keyspace_.now_);
  table_->entries.unlink(entry_, hash_);
  if (keyspace_.has_slots()) keyspace_.slots_->remove(entry_->key(), hash_);
  Entry::destroy(std::exchange(entry_, nullptr));
}

void OpenKey::mention(std::string_view field) {
  if (!keyspace_.signals.notified.heard() && !keyspace_.signals.before_change.heard()) return;
  has_mentions_ = true;
  if (keyspace_.signals.notified.heard()) fields_.emplace_back(field);
  if (keyspace_.signals.before_change.heard()) fields_to_commit_.emplace_back(field);
}

void OpenKey::forget_mentions() {
  has_mentions_ = false;
  memory::reset_scratch(fields_);
  memory::reset_scratch(fields_to_commit_);
}

void OpenKey::report_old_value() {
  if (owes_commit_) return;
  owes_commit_ = true;
  if (entry_ != nullptr && is_reported()) keyspace_.signals.before_change(db_, *PlainEntry(*entry_));
}

inline bool OpenKey::is_reported() const {
  const Reported needed = had_deadline_ || (entry_ != nullptr && entry_->has_deadline())
                              ? Reported::kTimedKeys
                              : Reported::kAllKeys;
  return keyspace_.reported(old_type_) >= needed ||
         (entry_ != nullptr && keyspace_.reported(entry_->type()) >= needed);
}

void OpenKey::report_commit() {
  if (is_reported())
    keyspace_.signals.committed({db_, key_, hash_, entry_, had_deadline_, fields_to_commit_});
  // Another edit of this key is still open, and its change starts from what this one has left.
  if (edits_ > 1 && entry_ != nullptr) old_type_ = entry_->type();
}

void OpenKey::announce(const Event& event) {
  const auto& notified = keyspace_.signals.notified;
  if (!notified.heard()) return;
  const bool was_announced = std::exchange(announced_, true);
  if (!was_announced && entry_ != nullptr) {
    if (!existed_) notified({db_, key_, kNew});
    if (existed_ && overwriting_) notified({db_, key_, kOverwritten});
    if (existed_ && entry_->type() != old_type_) notified({db_, key_, kTypeChanged});
  }
  if (!event.name.empty()) notified({db_, key_, event, fields_});
  memory::reset_scratch(fields_);
}

void OpenKey::close(const Event& event, uint32_t changes, bool emptied) {
  RK_DCHECK(edits_ > 0);
  if (changes > 0) {
    if (cause_ == Cause::kCommand) keyspace_.change_count_ += changes;
    if (!event.quiet) keyspace_.signals.changed(db_, key_, cause_);
    if (keyspace_.signals.notified.heard()) announce(event);
  }
  if (emptied && edits_ == 1) {
    erase();
    announce(event::kDel);
  } else if (changes > 0 && entry_ != nullptr) {
    keyspace_.usage.note_change(*entry_, keyspace_.now_);
    const UnixMs due = entry_->due_at();
    keyspace_.note_deadline(due);
    // The table has followed every change but these two.
    if (entry_->pinned() || due != entry_->deadline()) {
      entry_->set_pinned(false);
      table_->entries.update(entry_, entry_, hash_);
    }
    if (keyspace_.signals.left_plain.heard() && can_be_compressed(*entry_))
      keyspace_.signals.left_plain(db_, hash_, *entry_);
    if (cause_ == Cause::kCommand) pass_tap(Sighting::kWrite);
  } else if (entry_ != nullptr && cause_ == Cause::kCommand) {
    pass_tap(Sighting::kRefusal);
  }
  if (changes > 0 || owes_commit_) report_commit();
  owes_commit_ = false;
  if (has_mentions_) [[unlikely]] {
    forget_mentions();
  }
  if (--edits_ == 0) table_->sizes.move(old_size_cell_, KeySizes::cell_of(entry_));
}

}  // namespace rk
