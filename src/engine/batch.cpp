#include "engine/batch.hpp"

#include <algorithm>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/engine/renaming.hpp"

namespace rk {
namespace {

constexpr size_t kLineBytes = 64;
constexpr size_t kMostBytesPrefetched = 512;

// A prefetch holds the processor up until its address is translated, but those of a burst wait together.
constexpr size_t kBurst = 16;

// Each step needs what the one before it fetched, and so runs one burst behind it.
enum Step { kFetchBucket, kFetchEntry, kFetchValue, kFetchMember };
constexpr size_t lookups_ahead(Step step) { return (kFetchMember - step) * kBurst; }

// Entries of about this size need no step of their own for the value.
constexpr size_t kSmallEntryBytes = 80;

void prefetch_rest(const Entry& entry) {
  const auto* bytes = reinterpret_cast<const char*>(&entry);
  const size_t last = std::min(entry.total_size(), kMostBytesPrefetched) - 1;
  for (size_t offset = kLineBytes; offset < last; offset += kLineBytes) prefetch_line(bytes + offset);
  prefetch_line(bytes + last);
  if (entry.boxed()) prefetch_line(entry.box());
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
  goes_deep_ = may_insert_ = false;
  std::string_view last_name;
  CommandEntry* last_found = nullptr;
  for (size_t i = 0, first_word = 0; i < size_; first_word = word_ends[i++]) {
    Request& request = requests_[i];
    request.argv = {parser_.words().data() + first_word, word_ends[i] - first_word};
    request.command = nullptr;
    if (request.argv.empty()) continue;
    if (!same_bytes(request.argv[0], last_name)) last_found = commands.find(last_name = request.argv[0]);
    request.command = CommandTable::descend(last_found, request.argv);
    if (size_ > 1 || request.argv.size() > 3) plan_lookups(request);
    request.lookups_end = lookup_count_;
  }
  return kOk;
}

bool Batch::has_unknown_command() const {
  return std::ranges::any_of(std::span(requests_.data(), size_),
                             [](const Request& request) { return request.command == nullptr; });
}

void Batch::resolve_as_replay(CommandTable& commands) {
  for (Request& request : std::span(requests_.data(), size_)) {
    if (!request.argv.empty()) request.command = resolve_for_replay(commands, request.argv);
  }
}

[[gnu::always_inline]] inline void Batch::plan_lookups(Request& request) {
  const CommandEntry* command = request.command;
  if (command == nullptr || !command->accepts(request.argv.size())) return;
  const std::string_view* member = nullptr;
  if ((command->flags & kByMember) != 0 && request.argv.size() > 2) member = &request.argv[2];
  if ((command->flags & kByLastMember) != 0) member = &request.argv.back();
  may_insert_ |= (command->flags & kGrows) != 0;
  goes_deep_ |= member != nullptr || command->group->prefetch == Group::Prefetch::kWholeValue;
  const auto plan = [&](size_t index, uint16_t /*use*/) {
    if (lookup_count_ == kMostLookups) return;
    members_[lookup_count_] = member;
    if (member != nullptr) commands_[lookup_count_] = command;
    lookups_[lookup_count_++].key = &request.argv[index];
  };
  if (command->has_only_first_key()) return plan(1, 0);
  command->for_each_key(request.argv, plan);
}

void Batch::prefetch_burst(size_t needed, const Keyspace& keyspace, int db) {
  RK_DCHECK(needed <= lookup_count_ && std::ranges::is_sorted(reached_, std::greater()));
  ready_ = std::max(needed, ready_ + kBurst);
  const Prefetcher prefetcher = keyspace.prefetcher(db);
  // The lookups that are to take this step now.
  const auto due_for = [&](Step step) {
    const size_t until = std::min(ready_ + lookups_ahead(step), lookup_count_);
    return std::span(&lookups_[0] + std::exchange(reached_[step], until), &lookups_[0] + until);
  };
  const auto guess = [&](KeyHint& lookup) {
    lookup.likely = prefetcher.likely_entry(lookup.hash);
    lookup.version = keyspace.version_for(db, lookup.likely);
  };
  const auto current = [&](KeyHint& lookup) {
    if (lookup.version != keyspace.version_for(db, lookup.likely)) guess(lookup);
    return lookup.likely;
  };
  const auto member_of = [&](const KeyHint& lookup) { return members_[&lookup - lookups_.data()]; };

  // Addresses are worked out first, so that the prefetches follow each other closely.
  const std::span unhashed = due_for(kFetchBucket);
  for (KeyHint& lookup : unhashed) lookup.hash = hash_of(*lookup.key);
  for (const KeyHint& lookup : unhashed) prefetcher.fetch_bucket(lookup.hash);
  const std::span hashed = due_for(kFetchEntry);
  for (KeyHint& lookup : hashed) guess(lookup);
  for (const KeyHint& lookup : hashed) {
    if (lookup.likely != nullptr) {
      Prefetcher::fetch_entry(lookup.likely);
    } else if (may_insert_) {
      prefetcher.fetch_for_insertion(lookup.hash);
    }
  }
  if (!goes_deep_ && memory::entries.live_bytes() <= keyspace.key_count(db) * kSmallEntryBytes) return;
  for (KeyHint& lookup : due_for(kFetchValue)) {
    const Entry* entry = current(lookup);
    if (entry == nullptr) continue;
    prefetch_rest(*entry);
    if (const auto* member = member_of(lookup); member != nullptr && entry->boxed())
      entry->box()->prefetch(*member, PrefetchStep::kBucket);
  }
  for (KeyHint& lookup : due_for(kFetchMember)) {
    const Entry* entry = member_of(lookup) != nullptr ? current(lookup) : nullptr;
    if (entry == nullptr) continue;
    if (const auto prefetch = commands_[&lookup - lookups_.data()]->extras.prefetch) {
      prefetch(*entry, *member_of(lookup));
    } else if (entry->boxed()) {
      entry->box()->prefetch(*member_of(lookup), PrefetchStep::kRecord);
    }
  }
}

}  // namespace rk
