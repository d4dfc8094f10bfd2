#include "engine/batch.hpp"

#include <algorithm>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory.hpp"
#include "redkite/engine/renaming.hpp"

namespace rk {
namespace {

constexpr size_t kLineBytes = 64;
constexpr size_t kMostBytesPrefetched = 512;

// A prefetch holds the processor up until its address is translated, but those of a burst wait together.
constexpr size_t kBurst = 16;
// How many lookups ahead each step runs, since each needs what the one before fetched.
constexpr std::array<size_t, 4> kDistances = {3 * kBurst, 2 * kBurst, kBurst, 0};

void prefetch_rest(const Entry& entry) {
  const auto* bytes = reinterpret_cast<const char*>(&entry);
  const size_t last = std::min(entry.total_size(), kMostBytesPrefetched) - 1;
  for (size_t offset = kLineBytes; offset < last; offset += kLineBytes) prefetch_line(bytes + offset);
  prefetch_line(bytes + last);
  if (entry.boxed()) prefetch_line(entry.box());
}

// memcmp is a call, and names are a few bytes long.
bool same_name(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

}  // namespace

Status Batch::parse(std::string_view bytes, const RequestLimits& limits, ParseProgress& progress,
                    const CommandTable& commands) {
  parser_.clear();
  std::array<size_t, kMostRequests> word_ends;
  const size_t most = limits.authenticated ? kMostRequests : 1;
  for (size_ = 0; size_ < most && !bytes.empty() && parser_.words().size() < 4 * kMostRequests; ++size_) {
    ParseProgress fresh;
    const RequestParser::Outcome outcome = parser_.parse(bytes, limits, size_ == 0 ? progress : fresh);
    if (outcome.size == 0 && size_ == 0) return outcome.status;
    if (outcome.size == 0) break;
    requests_[size_].encoded = {bytes.data(), outcome.size};
    word_ends[size_] = parser_.words().size();
    bytes.remove_prefix(outcome.size);
  }

  lookup_count_ = ready_ = used_ = 0;
  reached_ = {};
  goes_deep_ = false;
  std::string_view last_name;
  CommandEntry* last_found = nullptr;
  for (size_t i = 0, first_word = 0; i < size_; first_word = word_ends[i++]) {
    Request& request = requests_[i];
    request.argv = {parser_.words().data() + first_word, word_ends[i] - first_word};
    request.command = nullptr;
    if (request.argv.empty()) continue;
    if (!same_name(request.argv[0], last_name)) last_found = commands.find(last_name = request.argv[0]);
    request.command = CommandTable::descend(last_found, request.argv);
    if (size_ > 1 || request.argv.size() > 3) plan_lookups(request);
    request.lookups_end = lookup_count_;
  }
  return kOk;
}

void Batch::prefer_own_names(CommandTable& commands) {
  for (Request& request : std::span(requests_.data(), size_)) {
    if (!request.argv.empty()) request.command = resolve_for_replay(commands, request.argv);
  }
}

inline void Batch::plan_lookups(Request& request) {
  const CommandEntry* command = request.command;
  if (command == nullptr || !command->accepts(request.argv.size())) return;
  const std::string_view* member = nullptr;
  if ((command->flags & kByMember) != 0 && request.argv.size() > 2) member = &request.argv[2];
  if ((command->flags & kByLastMember) != 0) member = &request.argv.back();
  goes_deep_ |= command->group > Group::kBitmap;
  const auto plan = [&](size_t index, uint16_t /*use*/) {
    if (lookup_count_ == kMostLookups) return;
    members_[lookup_count_] = member;
    lookups_[lookup_count_++].key = &request.argv[index];
  };
  const KeySpec& first = command->keys[0];
  const bool one_key = first.kind == KeySpec::Kind::kRange && first.index == 1 && first.last == 0 &&
                       command->keys[1].kind == KeySpec::Kind::kNone;
  one_key ? plan(1, 0) : static_cast<void>(command->for_each_key(request.argv, plan));
}

void Batch::prefetch_burst(size_t needed, const Keyspace& keyspace, int db) {
  ready_ = std::max(needed, ready_ + kBurst);
  const Table<Entry>& table = keyspace.table(db);
  const uint64_t layout = keyspace.layout(db);
  const auto step = [&](size_t index, auto take) {
    const size_t until = std::min(ready_ + kDistances[index], lookup_count_);
    for (size_t at = std::exchange(reached_[index], until); at < until; ++at)
      take(lookups_[at], members_[at]);
  };
  const auto current = [&](KeyHint& lookup) {
    if (std::exchange(lookup.layout, layout) != layout) lookup.likely = table.likely_record(lookup.hash);
    return lookup.likely;
  };

  const size_t unhashed = reached_[0];
  step(0, [](KeyHint& lookup, auto) { lookup.hash = hash_of(*lookup.key); });
  for (size_t at = unhashed; at < reached_[0]; ++at) table.prefetch_bucket(lookups_[at].hash);
  step(1, [&](KeyHint& lookup, auto) {
    lookup.likely = table.prefetch_record(lookup.hash);
    lookup.layout = layout;
  });
  if (!goes_deep_ && memory::entries.live_bytes() <= table.size() * kLineBytes * 5 / 4) return;
  step(2, [&](KeyHint& lookup, const std::string_view* member) {
    const Entry* entry = current(lookup);
    if (entry == nullptr) return;
    prefetch_rest(*entry);
    if (member != nullptr && entry->boxed()) entry->box()->prefetch(*member, PrefetchStep::kBucket);
  });
  step(3, [&](KeyHint& lookup, const std::string_view* member) {
    const Entry* entry = member != nullptr ? current(lookup) : nullptr;
    if (entry != nullptr && entry->boxed()) entry->box()->prefetch(*member, PrefetchStep::kRecord);
  });
}

}  // namespace rk
