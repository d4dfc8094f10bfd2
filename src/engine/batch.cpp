#include "engine/batch.hpp"

#include <algorithm>

#include "redkite/base/hash.hpp"

namespace rk {
namespace {

constexpr size_t kLineBytes = 64;
constexpr size_t kMostBytesPrefetched = 512;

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
  for (size_ = 0; size_ < most && !bytes.empty() && parser_.words().size() < 2 * kMostLookups; ++size_) {
    ParseProgress fresh;
    const RequestParser::Outcome outcome = parser_.parse(bytes, limits, size_ == 0 ? progress : fresh);
    if (outcome.size == 0 && size_ == 0) return outcome.status;
    if (outcome.size == 0) break;
    requests_[size_].encoded = {bytes.data(), outcome.size};
    word_ends[size_] = parser_.words().size();
    bytes.remove_prefix(outcome.size);
  }

  std::string_view last_name;
  CommandEntry* last_found = nullptr;
  for (size_t i = 0, first_word = 0; i < size_; first_word = word_ends[i++]) {
    Request& request = requests_[i];
    request.argv = {parser_.words().data() + first_word, word_ends[i] - first_word};
    request.command = nullptr;
    if (request.argv.empty()) continue;
    if (!same_name(request.argv[0], last_name)) last_found = commands.find(last_name = request.argv[0]);
    request.command = CommandTable::descend(last_found, request.argv);
  }
  return kOk;
}

size_t Batch::start_lookups(const Table<Entry>& table) {
  size_t count = 0;
  for (const Request& request : requests()) {
    const CommandEntry* command = request.command;
    if (command == nullptr || !command->accepts(request.argv.size())) continue;
    const auto start = [&](size_t index, uint16_t /*use*/) {
      if (count == kMostLookups) return;
      const uint64_t hash = hash_of(request.argv[index]);
      table.prefetch_bucket(hash);
      const bool by_member = (command->flags & kByMember) != 0 && request.argv.size() > 2;
      lookups_[count++] = {.hash = hash, .member = by_member ? &request.argv[2] : nullptr};
    };
    const KeySpec& first = command->keys[0];
    const bool one_key = first.kind == KeySpec::Kind::kRange && first.index == 1 && first.last == 0 &&
                         command->keys[1].kind == KeySpec::Kind::kNone;
    one_key ? start(1, 0) : static_cast<void>(command->for_each_key(request.argv, start));
  }
  return count;
}

// Each step needs what the one before fetched, and by then the first of those have arrived.
void Batch::prefetch(const Table<Entry>& table) {
  if (table.size() == 0 || (size_ == 1 && requests_[0].argv.size() <= 3)) return;
  const std::span lookups(lookups_.data(), start_lookups(table));
  for (Lookup& lookup : lookups) lookup.entry = table.prefetch_record(lookup.hash);

  size_t members = 0;
  for (const Lookup& lookup : lookups) {
    if (lookup.entry == nullptr) continue;
    const auto* bytes = reinterpret_cast<const char*>(lookup.entry);
    const size_t last = std::min(lookup.entry->total_size(), kMostBytesPrefetched) - 1;
    for (size_t offset = kLineBytes; offset < last; offset += kLineBytes) __builtin_prefetch(bytes + offset);
    __builtin_prefetch(bytes + last);
    if (!lookup.entry->boxed()) continue;
    __builtin_prefetch(lookup.entry->box());
    if (lookup.member != nullptr) lookups[members++] = lookup;
  }
  for (const PrefetchStep step : {PrefetchStep::kBucket, PrefetchStep::kRecord}) {
    for (const Lookup& lookup : lookups.first(members)) lookup.entry->box()->prefetch(*lookup.member, step);
  }
}

}  // namespace rk
