#include "types/stream/consumer_group.hpp"

namespace rk {
namespace {

ConsumerGroup::ClaimPlace claim_place_of(const PendingEntry& entry) {
  return {entry.released() ? ConsumerGroup::ClaimPlace::kReleased : entry.delivered_at, entry.serial,
          entry.id};
}

}  // namespace

const PendingEntry* ConsumerGroup::find_pending(StreamId id) const {
  const auto found = pending_.find(id);
  return found == pending_.end() ? nullptr : &*found;
}

void ConsumerGroup::set_pending(PendingEntry entry) {
  entry.serial = next_serial_++;
  const bool is_newest = pending_.empty() || pending_.back().id < entry.id;
  const auto old = is_newest ? pending_.end() : pending_.find(entry.id);
  if (old == pending_.end()) {
    pending_.insert(entry);
  } else {
    unlink(*old);
    pending_.change(old) = entry;
  }
  link(entry);
}

bool ConsumerGroup::erase_pending(StreamId id) {
  const auto found = pending_.find(id);
  if (found == pending_.end()) return false;
  unlink(*found);
  pending_.erase(found);
  return true;
}

void ConsumerGroup::link(const PendingEntry& entry) {
  claim_order_.insert(claim_place_of(entry));
  if (entry.released()) {
    ++released_;
  } else {
    consumers_[entry.owner].pending.insert(entry.id);
  }
}

void ConsumerGroup::unlink(const PendingEntry& entry) {
  claim_order_.erase(claim_order_.find(claim_place_of(entry).order()));
  if (entry.released()) {
    --released_;
  } else {
    auto& owned = consumers_[entry.owner].pending;
    owned.erase(owned.find(entry.id));
  }
}

const Consumer* ConsumerGroup::find_consumer(std::string_view name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? nullptr : &consumers_[found->second];
}

ConsumerNumber ConsumerGroup::add_consumer(std::string_view name, UnixMs seen_at, UnixMs active_at) {
  if (free_numbers_.empty()) {
    free_numbers_.push_back(consumers_.size());
    consumers_.emplace_back();
  }
  const ConsumerNumber number = free_numbers_.back();
  free_numbers_.pop_back();
  consumers_[number] = {std::string(name), number, seen_at, active_at};
  numbers_.emplace(name, number);
  return number;
}

void ConsumerGroup::erase_consumer(ConsumerNumber number) {
  Consumer& consumer = consumers_[number];
  while (!consumer.pending.empty()) erase_pending(consumer.pending.back());
  numbers_.erase(consumer.name);
  consumer = {};
  free_numbers_.push_back(number);
}

size_t ConsumerGroup::memory_bytes() const {
  return sizeof *this + pending_.size() * (sizeof(PendingEntry) + sizeof(ClaimPlace) + sizeof(StreamId)) +
         consumers_.size() * 2 * sizeof(Consumer);
}

void ConsumerGroup::compact(Relocator& relocator) {
  pending_.compact(relocator);
  claim_order_.compact(relocator);
  relocate(relocator, numbers_);
  relocate(relocator, consumers_);
  relocate(relocator, free_numbers_);
  for (Consumer& consumer : consumers_) consumer.pending.compact(relocator);
}

bool ConsumerGroup::release_some() {
  if (!pending_.release_some() || !claim_order_.release_some()) return false;
  for (int i = 0; i < 64 && !consumers_.empty() && consumers_.back().pending.release_some(); ++i) {
    consumers_.pop_back();
  }
  return consumers_.empty();
}

}  // namespace rk
