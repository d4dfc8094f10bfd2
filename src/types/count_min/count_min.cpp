#include "types/count_min/count_min.hpp"

#include "types/sketch/rows.hpp"

namespace rk {
namespace {

constexpr size_t counter_at(uint64_t index) { return sizeof(CountMin::Header) + index * sizeof(uint32_t); }

// Of the T at one place in each source, if it is from 0 to `most`.
template <class T>
std::optional<T> weighted_sum(std::span<const CountMin::Source> sources, size_t at, int64_t most) {
  int64_t sum = 0;
  for (const auto& [bytes, weight] : sources) {
    int64_t product = 0;
    if (__builtin_mul_overflow(load<T>(bytes.data() + at), weight, &product) ||
        __builtin_add_overflow(sum, product, &sum))
      return std::nullopt;
  }
  return sum >= 0 && sum <= most ? std::optional<T>(sum) : std::nullopt;
}

}  // namespace

void CountMin::create(const Header& header) {
  set_size(counter_at(uint64_t{header.width} * header.depth));
  change().put(0, header);
}

uint32_t CountMin::estimate(std::string_view item) const {
  const char* data = view().data();
  const auto head = load<Header>(data);
  uint32_t least = kMostCount;
  for_each_cell(item, head.width, head.depth,
                [&](uint64_t cell) { least = std::min(least, load<uint32_t>(data + counter_at(cell))); });
  return least;
}

uint32_t CountMin::add(std::string_view item, uint64_t amount) {
  Change bytes = change();
  auto head = bytes.get<Header>(0);
  uint32_t least = kMostCount;
  for_each_cell(item, head.width, head.depth, [&](uint64_t cell) {
    const uint32_t count = std::min<uint64_t>(bytes.get<uint32_t>(counter_at(cell)) + amount, kMostCount);
    bytes.put(counter_at(cell), count);
    least = std::min(least, count);
  });
  head.total = std::min<uint64_t>(head.total + amount, INT64_MAX);
  bytes.put(0, head);
  return least;
}

bool CountMin::assign_sum(std::span<const Source> sources) {
  Header head = header();
  const auto total = weighted_sum<uint64_t>(sources, offsetof(Header, total), INT64_MAX);
  if (!total) return false;
  head.total = *total;
  std::string sums(view().size(), '\0');
  store(sums.data(), head);
  for (size_t at = counter_at(0); at < sums.size(); at += sizeof(uint32_t)) {
    const auto sum = weighted_sum<uint32_t>(sources, at, kMostCount);
    if (!sum) return false;
    store(&sums[at], *sum);
  }
  write(0, sums);
  return true;
}

void CountMin::save(rdb::ModuleOutput& out, SaveRun save_run) const {
  const Header head = header();
  out.number(head.width);
  out.number(head.depth);
  out.number(head.total);
  save_run({counter_at(0), view().size() - counter_at(0)});
}

void CountMin::load_from(rdb::ModuleInput& in) {
  const Header head{load_number<uint32_t>(in), load_number<uint32_t>(in), in.number()};
  const std::string_view counters = in.string();
  rdb::require(!counters.empty() && counters.size() % sizeof(uint32_t) == 0 &&
                   counters.size() / sizeof(uint32_t) == uint64_t{head.width} * head.depth,
               "a count-min sketch has the wrong size");
  create(head);
  write(counter_at(0), counters);
}

}  // namespace rk
