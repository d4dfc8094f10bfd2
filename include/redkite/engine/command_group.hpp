// The group and the ACL categories of a command. Those that Redis itself defines are here. A type or feature
// that needs others declares a Group in its own folder, and passes it to CommandTable::add:
//
//   inline constexpr Group kBloomGroup{.name = "bloom", .title = "Bloom filters", .category = "bloom"};
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace rk {

using Categories = uint64_t;  // One bit for each ACL category.

// Redis's categories, in ACL CAT's order. A command gets those of its group and flags without naming them.
namespace category {
enum : Categories {
  kKeyspace = 1U << 0,
  kRead = 1U << 1,
  kWrite = 1U << 2,
  kSet = 1U << 3,
  kSortedSet = 1U << 4,
  kList = 1U << 5,
  kHash = 1U << 6,
  kString = 1U << 7,
  kArray = 1U << 8,
  kBitmap = 1U << 9,
  kHyperLogLog = 1U << 10,
  kGeo = 1U << 11,
  kStream = 1U << 12,
  kPubsub = 1U << 13,
  kAdmin = 1U << 14,
  kFast = 1U << 15,
  kSlow = 1U << 16,
  kBlocking = 1U << 17,
  kDangerous = 1U << 18,
  kConnection = 1U << 19,
  kTransaction = 1U << 20,
  kScripting = 1U << 21,
};
inline constexpr std::array<std::string_view, 22> kNames = {
    "keyspace", "read",     "write",       "set",        "sortedset",   "list",     "hash",  "string",
    "array",    "bitmap",   "hyperloglog", "geo",        "stream",      "pubsub",   "admin", "fast",
    "slow",     "blocking", "dangerous",   "connection", "transaction", "scripting"};
}  // namespace category

// One of Redis's modules, whose commands are built in. MODULE LIST, HELLO, INFO and COMMAND show it.
struct Module {
  std::string_view name;
  int version;
};

// A group is known by its address.
struct Group {
  // How much of a key is worth prefetching for the group's commands.
  enum class Prefetch : uint8_t { kWholeValue, kEntry };

  std::string_view name;   // For COMMAND DOCS.
  std::string_view title;  // Its heading on the reference page.
  // The ACL category of all its commands, if any. A name that is not yet known becomes a new category.
  std::string_view category;
  Prefetch prefetch = Prefetch::kWholeValue;
  // If Redis has these commands in a module. As there, they are then not in the category @slow.
  const Module* module = nullptr;

  static const Group kGeneric, kString, kBitmap, kList, kSet, kSortedSet, kHash, kStream, kGeo, kHyperLogLog;
  static const Group kPubsub, kTransactions, kScripting, kConnection, kServer, kCluster;
};

inline constexpr Group Group::kGeneric{"generic", "Keys", "keyspace", Prefetch::kEntry};
inline constexpr Group Group::kString{"string", "Strings", "string", Prefetch::kEntry};
inline constexpr Group Group::kBitmap{"bitmap", "Bitmaps", "bitmap", Prefetch::kEntry};
inline constexpr Group Group::kList{"list", "Lists", "list"};
inline constexpr Group Group::kSet{"set", "Sets", "set"};
inline constexpr Group Group::kSortedSet{"sorted-set", "Sorted sets", "sortedset"};
inline constexpr Group Group::kHash{"hash", "Hashes", "hash"};
inline constexpr Group Group::kStream{"stream", "Streams", "stream"};
inline constexpr Group Group::kGeo{"geo", "Geo", "geo"};
inline constexpr Group Group::kHyperLogLog{"hyperloglog", "HyperLogLog", "hyperloglog"};
inline constexpr Group Group::kPubsub{"pubsub", "Pub/sub"};
inline constexpr Group Group::kTransactions{"transactions", "Transactions", "transaction"};
inline constexpr Group Group::kScripting{"scripting", "Scripts", "scripting"};
inline constexpr Group Group::kConnection{"connection", "Connections", "connection"};
inline constexpr Group Group::kServer{"server", "Server"};
inline constexpr Group Group::kCluster{"cluster", "Cluster"};

}  // namespace rk
