#include "types/cuckoo/filter.hpp"

#include <algorithm>
#include <bit>

#include "types/common/murmur.hpp"

namespace rk {
namespace {

constexpr uint8_t kFreeSlot = 0;

bool is_sound(const CuckooFilter::Header& header) {
  constexpr uint64_t kMostTables = uint64_t{1} << 20;
  return std::has_single_bit(header.buckets) && header.bucket_size > 0 && header.bucket_size <= UINT8_MAX &&
         header.most_kicks > 0 && header.tables > 0 && header.tables <= kMostTables &&
         (header.expansion == 0 ? header.tables == 1 : std::has_single_bit(header.expansion));
}

}  // namespace

// A fingerprint, and a number whose low bits are one of its buckets.
struct CuckooFilter::Mark {
  static Mark of(std::string_view item) {
    const uint64_t hash = murmur64(item, 0);
    return {hash, static_cast<uint8_t>(hash % 255 + 1)};
  }
  uint64_t other_hash() const {
    return hash ^ uint64_t { fingerprint } * kMurmur32Multiplier;
  }

  uint64_t hash;
  uint8_t fingerprint;
};

struct CuckooFilter::Table {
  size_t size() const { return buckets * bucket_size; }
  size_t end() const { return at + size(); }
  bool is_first() const { return at == sizeof(Header); }
  Table next() const { return {end(), buckets * expansion, bucket_size, expansion}; }
  Table previous() const { return {at - size() / expansion, buckets / expansion, bucket_size, expansion}; }

  size_t bucket_at(uint64_t hash) const { return at + (hash & (buckets - 1)) * bucket_size; }
  std::optional<size_t> find_in_bucket(const char* data, uint64_t hash, uint8_t content) const {
    const size_t first = bucket_at(hash);
    for (size_t slot = first; slot < first + bucket_size; ++slot) {
      if (static_cast<uint8_t>(data[slot]) == content) return slot;
    }
    return std::nullopt;
  }
  std::optional<size_t> find(const char* data, const Mark& mark, uint8_t content) const {
    prefetch_line(data + bucket_at(mark.other_hash()));
    const auto slot = find_in_bucket(data, mark.hash, content);
    return slot ? slot : find_in_bucket(data, mark.other_hash(), content);
  }

  size_t at;
  uint64_t buckets;
  size_t bucket_size;
  uint64_t expansion;
};

CuckooFilter::Table CuckooFilter::first_table() const {
  const Header head = header();
  return {sizeof head, head.buckets, head.bucket_size, head.expansion};
}

CuckooFilter::Table CuckooFilter::last_table() const {
  Table table = first_table();
  for (const size_t end = view().size(); table.end() < end;) table = table.next();
  return table;
}

bool CuckooFilter::create(const Header& header, size_t most_bytes) {
  static_assert(sizeof header == 38);
  if (!is_sound(header) || header.buckets > most_bytes) return false;
  Table table{sizeof header, header.buckets, header.bucket_size, header.expansion};
  for (uint64_t i = 1; i < header.tables && table.end() <= most_bytes; ++i) table = table.next();
  if (table.end() > most_bytes) return false;
  set_size(table.end());
  change().put(0, header);
  return true;
}

std::optional<size_t> CuckooFilter::find_from_newest(const Mark& mark, uint8_t content) const {
  const char* data = view().data();
  for (Table table = last_table();; table = table.previous()) {
    const auto slot = table.find(data, mark, content);
    if (slot || table.is_first()) return slot;
  }
}

bool CuckooFilter::contains(std::string_view item) const {
  const Mark mark = Mark::of(item);
  return find_from_newest(mark, mark.fingerprint).has_value();
}

uint64_t CuckooFilter::count(std::string_view item) const {
  const Mark mark = Mark::of(item);
  const std::string_view all = view();
  uint64_t matches = 0;
  for (Table table = first_table(); table.at < all.size(); table = table.next()) {
    for (const uint64_t hash : {mark.hash, mark.other_hash()}) {
      matches += std::ranges::count(all.substr(table.bucket_at(hash), table.bucket_size),
                                    static_cast<char>(mark.fingerprint));
    }
  }
  return matches;
}

// Each kick puts the homeless fingerprint in the place of another, which then tries its other bucket.
bool CuckooFilter::kick_into(const Table& table, const Mark& mark) {
  const size_t most_kicks = header().most_kicks;
  Change bytes = change();
  const char* data = view().data();
  Mark homeless = mark;
  const auto swap_with = [&](size_t kick) {
    const size_t slot = table.bucket_at(homeless.hash) + kick % table.bucket_size;
    bytes.put(slot, std::exchange(homeless.fingerprint, bytes.get<uint8_t>(slot)));
  };
  for (size_t kick = 0; kick < most_kicks; ++kick) {
    swap_with(kick);
    homeless.hash = homeless.other_hash();
    if (const auto slot = table.find_in_bucket(data, homeless.hash, kFreeSlot)) {
      bytes.put(*slot, homeless.fingerprint);
      return true;
    }
  }
  // The homeless one belongs to an earlier item, so every kick is undone.
  for (size_t kick = most_kicks; kick-- > 0;) {
    homeless.hash = homeless.other_hash();
    swap_with(kick);
  }
  return false;
}

CuckooFilter::Outcome CuckooFilter::add(std::string_view item, size_t most_bytes) {
  const Mark mark = Mark::of(item);
  Header head = header();
  auto slot = find_from_newest(mark, kFreeSlot);
  if (!slot && !kick_into(last_table(), mark)) {
    if (head.expansion == 0) return Outcome::kFull;
    const Table added = last_table().next();
    ++head.tables;
    if (added.end() > most_bytes || !is_sound(head)) return Outcome::kTooLarge;
    set_size(added.end());
    slot = added.bucket_at(mark.hash);
  }
  Change bytes = change();
  if (slot) bytes.put(*slot, mark.fingerprint);
  ++head.items;
  bytes.put(0, head);
  return Outcome::kAdded;
}

bool CuckooFilter::remove(std::string_view item) {
  const Mark mark = Mark::of(item);
  const auto slot = find_from_newest(mark, mark.fingerprint);
  if (!slot) return false;
  Header head = header();
  --head.items;
  ++head.deletions;
  Change bytes = change();
  bytes.put(*slot, kFreeSlot);
  bytes.put(0, head);
  if (head.tables > 1 && head.deletions > head.items / 10) drop_spare_tables();
  return true;
}

// Returns whether the table is now empty.
bool CuckooFilter::move_to_older_tables(const Table& table) {
  Change bytes = change();
  const char* data = view().data();
  const Table oldest = first_table();
  bool emptied = true;
  for (size_t slot = table.at; slot < table.end(); ++slot) {
    if (bytes.get<uint8_t>(slot) == kFreeSlot) continue;
    const Mark mark{(slot - table.at) / table.bucket_size, bytes.get<uint8_t>(slot)};
    std::optional<size_t> home;
    for (Table older = oldest; !home && older.at < table.at; older = older.next())
      home = older.find(data, mark, kFreeSlot);
    if (home) {
      bytes.put(*home, mark.fingerprint);
      bytes.put(slot, kFreeSlot);
    } else {
      emptied = false;
    }
  }
  return emptied;
}

void CuckooFilter::drop_spare_tables() {
  Header head = header();
  Table last = last_table();
  for (; !last.is_first() && move_to_older_tables(last); last = last.previous()) --head.tables;
  if (last.end() < view().size()) set_size(last.end());
  head.deletions = 0;
  change().put(0, head);
}

std::vector<Sketch::Run> CuckooFilter::runs() const {
  std::vector<Run> found;
  for (Table table = first_table(); table.at < view().size(); table = table.next())
    found.push_back({table.at, table.size()});
  return found;
}

void CuckooFilter::save(rdb::ModuleOutput& out, SaveRun save_run) const {
  const Header head = header();
  for (const uint64_t number : {head.tables, head.buckets, head.items, head.deletions}) out.number(number);
  for (const uint16_t number : {head.bucket_size, head.most_kicks, head.expansion}) out.number(number);
  for (const Run& run : runs()) {
    out.number(run.size / head.bucket_size);
    save_run(run);
  }
}

void CuckooFilter::load_from(rdb::ModuleInput& in) {
  rdb::require(in.version() == kId.version, "a cuckoo filter is in a format from before 2020");
  Header head{};
  head.tables = in.number();
  head.buckets = in.number();
  head.items = in.number();
  head.deletions = in.number();
  head.bucket_size = load_number<uint16_t>(in);
  head.most_kicks = load_number<uint16_t>(in);
  head.expansion = load_number<uint16_t>(in);
  rdb::require(is_sound(head), "a cuckoo filter's header is damaged");
  Table table{sizeof head, head.buckets, head.bucket_size, head.expansion};
  for (uint64_t i = 0; i < head.tables; ++i, table = table.next()) {
    const uint64_t buckets = in.number();
    const std::string_view slots = in.string();
    rdb::require(buckets == table.buckets && buckets <= slots.size() && slots.size() == table.size(),
                 "a cuckoo filter's table has the wrong size");
    set_size(table.end());
    write(table.at, slots);
  }
  change().put(0, head);
}

}  // namespace rk
