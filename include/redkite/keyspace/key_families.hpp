// Sorts keys into families, such as `shop:item:*`, `users::*` or `price/*/eur`, with no configuration.
//
// A key is cut into parts at its separators. A part that looks like a number or an ID is never part of a
// family's name. Any other becomes so once enough different keys have had it in the same place, which tells
// the `item` of `shop:item:42` from the `libfoo-dev` of `pkg:libfoo-dev`. So the families form a tree:
//
//   *  --+--  shop:*  --  shop:item:*
//        +--  price/*  --  price/*/eur
//
// and a key belongs to the deepest family that it matches. Keys with rare names stay in the family above,
// and the memory is fixed however many names there are.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace rk {

class KeyFamilies {
 public:
  // Below kMostFamilies. A forgotten family's number is used again.
  using Id = uint32_t;
  static constexpr Id kAllOtherKeys = 0;
  static constexpr size_t kMostFamilies = 128;
  static constexpr size_t kMostChildren = 48;
  static constexpr uint8_t kKeysToFound = 16;

  // A family is founded once kKeysToFound keys, of this weight in all, have been learnt for it.
  explicit KeyFamilies(uint32_t founding_weight) : founding_weight_(founding_weight) {}

  Id find(std::string_view key) const { return descend(key).family; }
  // The same, and counts the key toward a more exact family.
  Id learn(std::string_view key, uint32_t weight);
  // For a key that matters by itself. It founds the families that the key's name plainly implies, if there is
  // room: `lock:*` and `lock:order:*` for `lock:order:7`, but only `feed:*` for `feed:ann:items`.
  Id single_out(std::string_view key);
  // Makes room for another. It refuses kAllOtherKeys, and a family that has others below it.
  bool forget(Id id);

  // It is a client's text, in which each `*` stands for what varies. It is empty if the number is free.
  std::string_view name(Id id) const { return families_[id].name; }
  Id parent(Id id) const { return families_[id].parent; }
  // Whether another family could be founded below this one.
  bool has_room_below(Id id) const {
    return size() < kMostFamilies && families_[id].children < kMostChildren;
  }
  size_t size() const { return by_path_.size() + 1; }
  // Every family's number is below this.
  Id id_limit() const { return static_cast<Id>(families_.size()); }
  // How many families have ever been founded or forgotten.
  uint64_t version() const { return version_; }

 private:
  static constexpr size_t kMostParts = 6;

  struct Family {
    std::string name;  // Empty if its number is free.
    uint64_t path = 0;
    Id parent = kAllOtherKeys;
    uint32_t children = 0;
  };
  // A part of a key that could found a family.
  struct Proposal {
    uint64_t path;  // A hash of the parent, the separators so far, and the part's place and text.
    size_t part;
  };
  struct Descent {
    Id family = kAllOtherKeys;
    uint32_t named_parts = 0;  // A bit for each part that is in the family's name.
    uint32_t id_parts = 0;     // And for each that could be no name.
    size_t proposal_count = 0;
    std::array<Proposal, kMostParts> proposals;
  };
  // Proposals that share a tally wear each other down, so only a frequent one lasts (Misra and Gries).
  struct Tally {
    uint64_t key_bits = 0;  // Each key sets one, chosen by its hash.
    uint32_t tag = 0;
    uint32_t weight = 0;
    uint16_t last_key = 0;
    uint8_t keys = 0;
  };

  Descent descend(std::string_view key) const;
  bool has_earned_family(const Proposal& proposal, uint64_t key_hash, uint32_t weight);
  Id found(std::string_view key, const Descent& descent, const Proposal& proposal);

  uint32_t founding_weight_;
  uint64_t version_ = 0;
  std::vector<Family> families_{{.name = "*"}};
  std::unordered_map<uint64_t, Id> by_path_;
  std::array<Tally, 256> tallies_{};
};

}  // namespace rk
