#include "redkite/keyspace/key_families.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "redkite/base/hash.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

constexpr size_t kBytesLookedAt = 128;
constexpr size_t kLongestName = 40;
// Different keys enough to found a family all but never set fewer bits of a tally.
constexpr int kKeyBitsToFound = 8;
// So that `shop:*` and `blog:*` are founded before `*:item:*` can take the keys of both.
constexpr int kHandicapOfLaterParts = 4;

bool is_main_separator(char c) { return c == ':' || c == '/' || c == '|' || c == '#'; }
// These also occur inside names, so they count only in a key that has none of the others.
bool is_spare_separator(char c) { return c == '.' || c == '_' || c == '-' || c == '='; }

// One digit is allowed, as in `oauth2` or `v2`.
bool could_be_name(std::string_view part) {
  if (part.empty() || part.size() > kLongestName || is_digit(part.front())) return false;
  return std::ranges::count_if(part, is_digit) <= 1 && part.find('*') == std::string_view::npos;
}

uint32_t tag_of(uint64_t path) { return static_cast<uint32_t>(path >> 32); }

// A path has two tallies to choose from, and between equals it lets the key decide. Otherwise two paths that
// took turns could wear each other down for ever.
auto& tally_for(uint64_t path, uint64_t key_hash, auto& tallies) {
  auto& first = tallies[path % tallies.size()];
  auto& second = tallies[(path >> 16) % tallies.size()];
  if (first.tag == tag_of(path)) return first;
  if (second.tag == tag_of(path)) return second;
  return second.keys < first.keys + (key_hash & 1) ? second : first;
}

// Cuts a key into parts. Each is followed by a run of separators, which is empty only at the end.
class KeyParts {
 public:
  explicit KeyParts(std::string_view key)
      : rest_(key.substr(0, kBytesLookedAt)), has_main_(std::ranges::any_of(rest_, is_main_separator)) {}

  bool next() {
    if (rest_.empty()) return false;
    size_t end = 0;
    while (end < rest_.size() && !is_separator(rest_[end])) ++end;
    text = rest_.substr(0, end);
    while (end < rest_.size() && is_separator(rest_[end])) ++end;
    separators = rest_.substr(text.size(), end - text.size());
    rest_.remove_prefix(end);
    return true;
  }

  std::string_view text;
  std::string_view separators;

 private:
  bool is_separator(char c) const { return has_main_ ? is_main_separator(c) : is_spare_separator(c); }

  std::string_view rest_;
  bool has_main_;
};

}  // namespace

KeyFamilies::Descent KeyFamilies::descend(std::string_view key) const {
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  constexpr uint64_t kOtherOdd = 0xd6e8feb86659fd93;
  Descent descent;
  uint64_t shape = 0;  // So that `a:1` and `a/1` differ, and a family's name matches all its keys.
  KeyParts parts(key);
  for (size_t part = 0; part < kMostParts && parts.next(); ++part) {
    for (const char separator : parts.separators) shape = (shape + separator) * kOdd;
    if (!parts.text.empty()) shape = (shape + 1) * kOdd;
    const bool may_be_cut_short = parts.separators.empty() && key.size() > kBytesLookedAt;
    if (may_be_cut_short || !could_be_name(parts.text)) {
      descent.id_parts |= 1U << part;
      continue;
    }
    const uint64_t path = hash_of(parts.text) + shape + (descent.family * kMostParts + part) * kOtherOdd;
    if (const auto known = by_path_.find(path); known != by_path_.end()) {
      descent.family = known->second;
      descent.named_parts |= 1U << part;
      descent.proposal_count = 0;
    } else {
      descent.proposals[descent.proposal_count++] = {.path = path, .part = part};
    }
  }
  return descent;
}

KeyFamilies::Id KeyFamilies::learn(std::string_view key, uint32_t weight) {
  const Descent descent = descend(key);
  if (descent.proposal_count == 0 || !has_room_below(descent.family)) return descent.family;
  const uint64_t key_hash = hash_of(key);
  // The first to have earned it wins. Later parts then propose themselves again, below the new family.
  const Proposal& first = descent.proposals[0];
  if (has_earned_family(first, key_hash, weight)) return found(key, descent, first);
  for (const Proposal& later : std::span(descent.proposals).first(descent.proposal_count).subspan(1)) {
    const bool has_keys =
        tally_for(later.path, key_hash, tallies_).keys >= kHandicapOfLaterParts * kKeysToFound;
    if (has_earned_family(later, key_hash, weight) && has_keys) return found(key, descent, later);
  }
  return descent.family;
}

KeyFamilies::Id KeyFamilies::single_out(std::string_view key) {
  while (true) {
    const Descent descent = descend(key);
    if (descent.proposal_count == 0 || !has_room_below(descent.family)) return descent.family;
    const Proposal& first = descent.proposals[0];
    const bool comes_before_id = descent.id_parts >> first.part != 0;
    if (descent.family != kAllOtherKeys && !comes_before_id) return descent.family;
    found(key, descent, first);
  }
}

bool KeyFamilies::has_earned_family(const Proposal& proposal, uint64_t key_hash, uint32_t weight) {
  Tally& tally = tally_for(proposal.path, key_hash, tallies_);
  const uint32_t tag = tag_of(proposal.path);
  const auto key = static_cast<uint16_t>(key_hash);
  const uint64_t key_bit = uint64_t{1} << (key_hash >> 58);
  if (tally.tag != tag) {
    if (tally.keys > 1) {
      tally.weight -= tally.weight / tally.keys;
      --tally.keys;
    } else {
      tally = {.key_bits = key_bit, .tag = tag, .weight = weight, .last_key = key, .keys = 1};
    }
    return false;
  }
  if (tally.last_key == key) return false;  // One key is no family, however busy.
  tally.last_key = key;
  tally.key_bits |= key_bit;
  tally.weight += std::min(weight, founding_weight_);
  if (tally.keys < UINT8_MAX) ++tally.keys;
  if (tally.keys < kKeysToFound || tally.weight < founding_weight_) return false;
  return std::popcount(tally.key_bits) >= kKeyBitsToFound;  // Nor are a few that take turns.
}

KeyFamilies::Id KeyFamilies::found(std::string_view key, const Descent& descent, const Proposal& proposal) {
  std::string name;
  KeyParts parts(key);
  for (size_t part = 0; part <= proposal.part && parts.next(); ++part) {
    const bool is_named = part == proposal.part || (descent.named_parts >> part & 1) != 0;
    name.append(is_named || parts.text.empty() ? parts.text : "*").append(parts.separators);
  }
  if (!parts.separators.empty()) name += '*';

  const auto is_free = [](const Family& family) { return family.name.empty(); };
  const auto id = static_cast<Id>(std::ranges::find_if(families_, is_free) - families_.begin());
  if (id == families_.size()) families_.emplace_back();
  families_[id] = {.name = std::move(name), .path = proposal.path, .parent = descent.family};
  ++families_[descent.family].children;
  by_path_.emplace(proposal.path, id);
  if (Tally& tally = tally_for(proposal.path, hash_of(key), tallies_); tally.tag == tag_of(proposal.path))
    tally = {};
  ++version_;
  return id;
}

bool KeyFamilies::forget(Id id) {
  if (id == kAllOtherKeys || id >= families_.size()) return false;
  Family& family = families_[id];
  if (family.name.empty() || family.children > 0) return false;
  --families_[family.parent].children;
  by_path_.erase(family.path);
  family = {};
  ++version_;
  return true;
}

}  // namespace rk
