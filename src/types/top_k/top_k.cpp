#include "types/top_k/top_k.hpp"

#include <cmath>

#include "types/sketch/rows.hpp"

namespace rk {
namespace {

struct Cell {
  uint32_t fingerprint;
  uint32_t count;
};

// A heap entry in a file.
struct SavedLeader {
  uint32_t fingerprint;
  uint32_t name_size;
  uint64_t unused;
  uint32_t count;
  uint32_t draws;  // Padding to Redis. Only the first entry's is used.
};
static_assert(sizeof(SavedLeader) == 24);

uint32_t fingerprint_of(std::string_view item) { return murmur32(item, uint32_t{1919}); }

// Unlike pow, this rounds alike on every machine. A chance too small ever to come up is given as zero.
double chance_of_decay(double decay, uint32_t count) {
  constexpr double kNegligible = 0x1p-60;
  double chance = 1;
  for (; count > 0; count /= 2, decay *= decay) {
    if (decay < kNegligible) return 0;
    chance *= count % 2 == 1 ? decay : 1;
  }
  return chance;
}

// Above 0 and at most 1.
double draw(uint32_t& draws, uint32_t fingerprint) {
  ++draws;
  return static_cast<double>((murmur64(bytes_of(draws), fingerprint) >> 11) + 1) * 0x1p-53;
}

// The cell after `amount` arrivals of an item that does not own it.
Cell wear_down(Cell cell, uint32_t fingerprint, uint32_t amount, double decay, uint32_t& draws) {
  for (; amount > 0; --amount) {
    const double chance = chance_of_decay(decay, cell.count);
    if (chance == 0) break;
    if (const double drawn = draw(draws, fingerprint); drawn > chance) {
      if (amount == 1) break;
      // The same draw tells how many arrivals in a row have no effect.
      const double idle = std::max(1.0, std::floor(std::log1p(-drawn) / std::log1p(-chance)));
      if (!(idle < amount)) break;
      amount -= static_cast<uint32_t>(idle);
    }
    if (--cell.count == 0) return {fingerprint, amount};
  }
  return cell;
}

}  // namespace

struct [[gnu::packed]] TopK::Leader {
  bool is_vacant() const { return name_at == 0; }
  std::string_view name_in(std::string_view all) const { return all.substr(name_at, name_size); }

  uint32_t fingerprint;
  uint32_t count;
  uint64_t name_at;
  uint32_t name_size;
};

struct TopK::Header {
  static size_t cell_at(uint64_t index) { return sizeof(Header) + index * sizeof(Cell); }
  size_t leader_at(uint64_t place) const { return cell_at(uint64_t{width} * depth) + place * sizeof(Leader); }
  size_t names_at() const { return leader_at(k); }

  uint32_t k;
  uint32_t width;
  uint32_t depth;
  uint32_t draws;
  double decay;
  uint64_t names_end;
};

double TopK::Shape::bytes() const {
  return sizeof(Header) + static_cast<double>(width) * depth * sizeof(Cell) +
         static_cast<double>(k) * sizeof(Leader);
}

void TopK::create(const Shape& shape) {
  Header header{.k = shape.k, .width = shape.width, .depth = shape.depth, .decay = shape.decay};
  header.names_end = header.names_at();
  set_size(header.names_end);
  change().put(0, header);
}

TopK::Shape TopK::shape() const {
  const auto header = get<Header>(0);
  return {header.k, header.width, header.depth, header.decay};
}

std::optional<uint32_t> TopK::find_leader(const Header& header, std::string_view item,
                                          uint32_t fingerprint) const {
  const std::string_view all = view();
  const char* heap = all.data() + header.leader_at(0);
  // The most frequent items are at the end.
  for (uint32_t place = header.k; place-- > 0;) {
    const char* at = heap + place * sizeof(Leader);
    if (load<uint32_t>(at) != fingerprint) continue;
    if (const auto leader = load<Leader>(at); !leader.is_vacant() && leader.name_in(all) == item)
      return place;
  }
  return std::nullopt;
}

bool TopK::is_leader(std::string_view item) const {
  return find_leader(get<Header>(0), item, fingerprint_of(item)).has_value();
}

uint32_t TopK::estimate(std::string_view item) const {
  const char* data = view().data();
  const auto header = load<Header>(data);
  const uint32_t fingerprint = fingerprint_of(item);
  uint32_t most = 0;
  for_each_cell(item, header.width, header.depth, [&](uint64_t index) {
    const auto cell = load<Cell>(data + Header::cell_at(index));
    most = std::max(most, cell.fingerprint == fingerprint ? cell.count : 0);
  });
  // As in Redis, a leader whose cells have all been worn below the last leader's count has none.
  const bool is_worn = most > 0 && most < load<Leader>(data + header.leader_at(0)).count;
  return is_worn && find_leader(header, item, fingerprint) ? 0 : most;
}

std::vector<TopK::Ranked> TopK::leaders() const {
  const std::string_view all = view();
  const auto header = get<Header>(0);
  std::vector<uint64_t>
      order;  // The count's complement and the place, so that ties stay in the heap's order.
  order.reserve(header.k);
  for (uint32_t place = 0; place < header.k; ++place) {
    const auto leader = load<Leader>(&all[header.leader_at(place)]);
    if (leader.count > 0) order.push_back(uint64_t{~leader.count} << 32 | place);
  }
  std::ranges::sort(order);
  std::vector<Ranked> ranked;
  ranked.reserve(order.size());
  for (const uint64_t each : order) {
    const auto leader = load<Leader>(&all[header.leader_at(static_cast<uint32_t>(each))]);
    ranked.push_back({leader.name_in(all), leader.count});
  }
  return ranked;
}

// Gives the highest count among the cells that the item now owns.
uint32_t TopK::count_in_cells(Header& header, std::string_view item, uint32_t fingerprint, uint32_t amount) {
  Change bytes = change();
  uint32_t most = 0;
  for_each_cell(item, header.width, header.depth, [&](uint64_t index) {
    auto cell = bytes.get<Cell>(Header::cell_at(index));
    if (cell.count == 0 || cell.fingerprint == fingerprint) {
      cell = {fingerprint, cell.count + std::min(amount, UINT32_MAX - cell.count)};
    } else {
      cell = wear_down(cell, fingerprint, amount, header.decay, header.draws);
    }
    bytes.put(Header::cell_at(index), cell);
    if (cell.fingerprint == fingerprint) most = std::max(most, cell.count);
  });
  bytes.put(0, header);
  return most;
}

// Gives the name's place. With no room at the end, it closes the gaps and leaves room in proportion to that
// work.
size_t TopK::store_name(Header& header, std::string_view name) {
  if (header.names_end + name.size() > view().size()) {
    std::string names;
    Change bytes = change();
    for (uint32_t place = 0; place < header.k; ++place) {
      auto leader = bytes.get<Leader>(header.leader_at(place));
      if (leader.is_vacant()) continue;
      const size_t moved_to = header.names_at() + names.size();
      names += leader.name_in(view());
      leader.name_at = moved_to;
      bytes.put(header.leader_at(place), leader);
    }
    bytes.write(header.names_at(), names);
    header.names_end = header.names_at() + names.size();
    const size_t wanted = header.names_end + name.size() + names.size() / 4 + header.k;
    if (wanted > view().size() || wanted < view().size() / 2) set_size(wanted);
  }
  const size_t at = std::exchange(header.names_end, header.names_end + name.size());
  Change bytes = change();
  bytes.write(at, name);
  bytes.put(0, header);
  return at;
}

// Puts a leader at this place of the heap, or as far below as it belongs. As in Redis, it passes an equal
// count on its first step only, so that newcomers do not push each other out while older ties stay.
void TopK::sink(const Header& header, uint32_t place, const Leader& leader) {
  Change bytes = change();
  uint64_t hole = place;
  for (uint64_t child = 2 * hole + 1; child < header.k; child = 2 * hole + 1) {
    auto smaller = bytes.get<Leader>(header.leader_at(child));
    if (child + 1 < header.k && bytes.get<Leader>(header.leader_at(child + 1)).count < smaller.count)
      smaller = bytes.get<Leader>(header.leader_at(++child));
    if (smaller.count > leader.count || (smaller.count == leader.count && hole != place)) break;
    bytes.put(header.leader_at(hole), smaller);
    hole = child;
  }
  bytes.put(header.leader_at(hole), leader);
}

std::optional<std::string> TopK::add(std::string_view item, uint32_t amount) {
  auto header = get<Header>(0);
  const uint32_t fingerprint = fingerprint_of(item);
  const uint32_t count = count_in_cells(header, item, fingerprint, amount);
  const auto last = get<Leader>(header.leader_at(0));
  if (count < last.count) return std::nullopt;
  if (const auto place = find_leader(header, item, fingerprint)) {
    auto leader = get<Leader>(header.leader_at(*place));
    leader.count = count;
    sink(header, *place, leader);
    return std::nullopt;
  }
  std::optional<std::string> expelled;
  if (!last.is_vacant()) expelled = last.name_in(view());
  sink(header, 0, {fingerprint, count, store_name(header, item), static_cast<uint32_t>(item.size())});
  return expelled;
}

void TopK::save(rdb::ModuleOutput& out, SaveRun save_run) const {
  const auto header = get<Header>(0);
  for (const uint32_t number : {header.k, header.width, header.depth}) out.number(number);
  out.float64(header.decay);
  save_run({Header::cell_at(0), header.leader_at(0) - Header::cell_at(0)});
  std::string heap;
  for (uint32_t place = 0; place < header.k; ++place) {
    const auto leader = get<Leader>(header.leader_at(place));
    heap += bytes_of(
        SavedLeader{leader.fingerprint, leader.name_size, 0, leader.count, place == 0 ? header.draws : 0});
  }
  out.string(heap);
  for (uint32_t place = 0; place < header.k; ++place)
    out.terminated_string(get<Leader>(header.leader_at(place)).name_in(view()));
}

void TopK::load_from(rdb::ModuleInput& in) {
  const Shape saved{load_number<uint32_t>(in), load_number<uint32_t>(in), load_number<uint32_t>(in),
                    in.float64()};
  const std::string_view cells = in.string();
  const std::string_view heap = in.string();
  rdb::require(saved.decay > 0 && saved.decay <= 1 && saved.k > 0 &&
                   heap.size() == saved.k * sizeof(SavedLeader) && !cells.empty() &&
                   cells.size() % sizeof(Cell) == 0 &&
                   cells.size() / sizeof(Cell) == uint64_t{saved.width} * saved.depth,
               "a top-k list has the wrong size");
  create(saved);
  write(Header::cell_at(0), cells);
  auto header = get<Header>(0);
  header.draws = load<SavedLeader>(heap.data()).draws;
  change().put(0, header);
  for (uint32_t place = 0; place < saved.k; ++place) {
    const auto entry = load<SavedLeader>(&heap[place * sizeof(SavedLeader)]);
    const std::string_view name = in.terminated_string();
    if (name.empty() && entry.count == 0 && entry.fingerprint == 0) continue;
    const Leader leader{entry.fingerprint, entry.count, store_name(header, name),
                        static_cast<uint32_t>(name.size())};
    change().put(header.leader_at(place), leader);
  }
}

}  // namespace rk
