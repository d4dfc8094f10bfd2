#include "features/insight/traffic/rebuilds.hpp"

#include <algorithm>

namespace rk::insight {
namespace {

constexpr int64_t kSecondsToRefill = 4;
constexpr int64_t kSecondsToRebuild = 10;
constexpr size_t kClientsInStampede = 8;
// In any cold start, a few clients meet at the most popular keys. That happens once, and is no fault.
constexpr size_t kClientsInFirstStampede = 16;
constexpr int64_t kSecondsStampedeIsKept = 60;
constexpr size_t kMostStampedes = 16;
constexpr size_t kLongestStampededKey = 1024;

}  // namespace

std::optional<MissCause> Rebuilds::known_cause(const Sighting& miss) const {
  if (slots_.empty() || !tap_.follows(miss.hash)) return std::nullopt;
  const Followed& key = slots_[Tap::slot_of(miss.hash)];
  return key.is(miss) ? key.gone_by : std::nullopt;
}

Rebuilds::Followed* Rebuilds::find(const Sighting& sighting) {
  if (slots_.empty()) return nullptr;
  Followed& key = slots_[Tap::slot_of(sighting.hash)];
  if (!key.is(sighting) || !tap_.follows(key.hash)) return nullptr;
  if (allowance_.spend()) return &key;
  // The busiest keys are the likeliest to be let go.
  tap_.unfollow(key.hash);
  if (key.is_awaited)
    end_wait(key, sighting.kind == Sighting::kMiss ? &Counts::left_absent : &Counts::refilled);
  return nullptr;
}

Rebuilds::Followed* Rebuilds::admit(const Sighting& miss) {
  slots_.resize(Tap::kFollowedSlots);
  Followed& key = slots_[Tap::slot_of(miss.hash)];
  if (tap_.follows(key.hash) && key.hash != 0) {
    const bool is_crowded = key.missed_by.count() > 1 && second_ - key.missed_in_second < kSecondsToRefill;
    const bool insists = std::exchange(key.last_turned_away, miss.hash) == miss.hash;
    if (is_crowded || (key.is_awaited && !insists)) return nullptr;
  } else if (!tap_.has_room_for(miss.hash)) {
    return nullptr;  // Contests has it.
  }
  if (key.is_awaited) --awaited_count_;
  key = {.hash = miss.hash, .db = miss.db};
  tap_.follow(miss.hash);
  return &key;
}

void Rebuilds::note_miss(const Sighting& miss, const Intent& intent, KeyFamilies::Id family,
                         MissCause cause) {
  if (miss.manner == Sighting::Manner::kPeek || intent.on_collection) return;
  Followed* key = tap_.follows(miss.hash) ? find(miss) : admit(miss);
  if (key == nullptr) return;
  if (key->was_written) {
    key->missed_by = key->rebuilt_by = {};
    key->was_written = false;
    key->existed_before = true;
  }
  key->existed_before |= cause != MissCause::kNeverStored;
  key->missed_by.set(intent.client_id % key->missed_by.size());
  key->family = family;
  if (key->is_awaited) return;
  key->is_awaited = true;
  key->missed_in_second = second_;
  ++awaited_count_;
}

void Rebuilds::note_write(const Sighting& write, const Intent& intent) {
  Followed* key = find(write);
  if (key == nullptr) return;
  if (key->is_awaited) end_wait(*key, &Counts::refilled);
  key->was_written = true;
  key->gone_by.reset();

  const size_t client = intent.client_id % key->missed_by.size();
  const bool is_rebuild =
      intent.only_stores() && key->missed_by[client] && second_ - key->missed_in_second <= kSecondsToRebuild;
  if (!is_rebuild) return;
  const size_t clients = key->rebuilt_by.set(client).count();
  if (clients >= (key->existed_before ? kClientsInStampede : kClientsInFirstStampede))
    note_stampede(write, clients);
}

void Rebuilds::note_removal(const Sighting& removal, UnixMs now) {
  Followed* key = find(removal);
  if (key != nullptr && removal.entry != nullptr) key->gone_by = cause_of_removal(removal, now);
}

void Rebuilds::end_wait(Followed& key, uint64_t Counts::*outcome) {
  key.is_awaited = false;
  --awaited_count_;
  ++(traffic_.totals(key.family).*outcome);
}

void Rebuilds::note_stampede(const Sighting& write, size_t clients) {
  if (write.key.size() > kLongestStampededKey) return;
  for (Stampede& known : stampedes_) {
    if (known.db != write.db || known.key != write.key) continue;
    known.clients = std::max(known.clients, clients);
    known.seen_in_second = second_;
    return;
  }
  if (stampedes_.size() == kMostStampedes)
    stampedes_.erase(std::ranges::min_element(stampedes_, {}, &Stampede::seen_in_second));
  stampedes_.push_back({write.db, std::string(write.key), clients, second_});
}

void Rebuilds::end_second() {
  ++second_;
  std::erase_if(stampedes_, [this](const Stampede& old) {
    return second_ - old.seen_in_second > kSecondsStampedeIsKept;
  });
  if (awaited_count_ == 0) return;
  for (Followed& key : slots_) {
    if (!key.is_awaited || second_ - key.missed_in_second < kSecondsToRefill) continue;
    if (tap_.follows(key.hash)) {
      end_wait(key, &Counts::left_absent);
    } else {  // Contests has taken its place in the tap, so a write may have gone unseen.
      key.is_awaited = false;
      --awaited_count_;
    }
  }
}

void Rebuilds::forget_keys() {
  for (const Followed& key : slots_) tap_.unfollow(key.hash);
  slots_ = decltype(slots_)();
  awaited_count_ = 0;
}

}  // namespace rk::insight
