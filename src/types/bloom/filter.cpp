#include "types/bloom/filter.hpp"

#include <cmath>

#include "types/common/murmur.hpp"

namespace rk {

struct [[gnu::packed]] BloomFilter::Layer {
  // The constants, ln 2 and its square, are rounded as in Redis, since the sizes must be the same.
  static std::optional<Layer> fitting(double capacity, double error_rate, size_t most_bytes) {
    const double bits_per_item = -std::log(error_rate) / 0.480453013918201;
    const double words = std::ceil(std::max(std::floor(capacity * bits_per_item), 1.0) / 64);
    if (!(words * 8 <= static_cast<double>(most_bytes))) return std::nullopt;
    const auto bytes = static_cast<uint64_t>(words) * 8;
    return Layer{.bytes = bytes,
                 .bits = bytes * 8,
                 .error_rate = error_rate,
                 .bits_per_item = bits_per_item,
                 .hashes = static_cast<uint32_t>(std::ceil(0.693147180559945 * bits_per_item)),
                 .capacity = static_cast<uint64_t>(capacity)};
  }

  uint64_t modulus() const { return modulus_log2 > 0 ? uint64_t{1} << modulus_log2 : bits; }
  bool is_valid() const {
    constexpr uint32_t kMostHashes = 1100;  // The smallest double needs 1,075.
    return modulus_log2 < 64 && modulus() > 0 && (modulus() - 1) / 8 < bytes && hashes > 0 &&
           hashes <= kMostHashes && capacity > 0 && error_rate > 0 && error_rate < 1;
  }

  uint64_t bytes;
  uint64_t bits;
  uint64_t items;
  double error_rate;
  double bits_per_item;
  uint32_t hashes;
  uint64_t capacity;
  uint8_t modulus_log2;  // Zero in all but very old filters.
};

// An item's bits, in any layer.
class BloomFilter::Probes {
 public:
  Probes(std::string_view item, uint32_t options) {
    if ((options & kWideHash) != 0) {
      first_ = murmur64(item, kMurmur64Multiplier);
      step_ = murmur64(item, first_);
    } else {
      first_ = murmur32(item, uint32_t{0x9747b28c});
      step_ = murmur32(item, static_cast<uint32_t>(first_));
    }
  }

  uint64_t bit(const Layer& layer, uint64_t index) const {
    return (first_ + index * step_) % layer.modulus();
  }

  // Four bits are tested to a branch, so that their cache misses overlap and fewer branches are mispredicted.
  bool are_set(const Layer& layer, const char* bits) const {
    unsigned all = 1;
    for (uint32_t i = 0; i < layer.hashes; ++i) {
      const uint64_t place = bit(layer, i);
      all &= static_cast<uint8_t>(bits[place / 8]) >> place % 8;
      if (i % 4 == 3 && all == 0) return false;
    }
    return all != 0;
  }

 private:
  uint64_t first_;
  uint64_t step_;
};

bool BloomFilter::Header::is_valid() const {
  return layers > 0 && options <= kEveryOption && (expansion > 0 || (options & kFixed) != 0);
}

bool BloomFilter::any_layer(auto test) const {
  const std::string_view all = view();
  for (size_t at = sizeof(Header); at < all.size();) {
    const auto layer = load<Layer>(all.data() + at);
    at += sizeof layer;
    if (test(layer, at)) return true;
    at += layer.bytes;
  }
  return false;
}

size_t BloomFilter::append(const Layer& layer) {
  static_assert(sizeof(Header) == 20 && sizeof(Layer) == 53);
  const size_t at = std::max(view().size(), sizeof(Header));
  set_size(at + sizeof layer + layer.bytes);
  change().put(at, layer);
  return at + sizeof layer;
}

bool BloomFilter::create(const Plan& plan, size_t most_bytes) {
  constexpr double kLargestErrorRate = 0.25;
  const bool grows = plan.expansion > 0 && !plan.fixed;
  const double error_rate = std::min(plan.error_rate, kLargestErrorRate) / (grows ? 2 : 1);
  const auto layer = Layer::fitting(static_cast<double>(plan.capacity), error_rate, most_bytes);
  if (!layer) return false;
  append(*layer);
  const uint32_t options = kNotRounded | kWideHash | (grows ? 0 : uint32_t{kFixed});
  change().put(0,
               Header{0, 1, options, plan.fixed ? kUsualExpansion : static_cast<uint32_t>(plan.expansion)});
  return true;
}

bool BloomFilter::create_from_outline(std::string_view outline, size_t most_bytes) {
  if (outline.size() < sizeof(Header)) return false;
  const auto header = load<Header>(outline.data());
  if (!header.is_valid() || outline.size() != sizeof header + header.layers * sizeof(Layer)) return false;
  const auto layer = [outline](size_t i) {
    return load<Layer>(&outline[sizeof(Header) + i * sizeof(Layer)]);
  };
  for (size_t i = 0; i < header.layers; ++i) {
    if (!layer(i).is_valid() || layer(i).bytes > most_bytes) return false;
    most_bytes -= layer(i).bytes;
  }
  for (size_t i = 0; i < header.layers; ++i) append(layer(i));
  change().put(0, header);
  return true;
}

bool BloomFilter::contains(std::string_view item) const {
  const char* data = view().data();
  const Probes probes(item, load<Header>(data).options);
  return any_layer([&](const Layer& layer, size_t bits_at) { return probes.are_set(layer, data + bits_at); });
}

Result<bool> BloomFilter::add(std::string_view item, size_t most_bytes) {
  static constexpr Error kFull{"ERR non scaling filter is full"};
  static constexpr Error kCannotGrow{"ERR problem inserting into filter"};
  const std::string_view all = view();
  auto header = load<Header>(all.data());
  const Probes probes(item, header.options);
  size_t last_bits_at = 0;
  const bool known = any_layer([&](const Layer& layer, size_t bits_at) {
    last_bits_at = bits_at;
    return probes.are_set(layer, all.data() + bits_at);
  });
  if (known) return false;

  auto last = load<Layer>(all.data() + last_bits_at - sizeof(Layer));
  if (last.items >= last.capacity) {
    if ((header.options & kFixed) != 0) return kFull;
    const auto next = Layer::fitting(static_cast<double>(last.capacity) * header.expansion,
                                     last.error_rate / 2, most_bytes - std::min(most_bytes, all.size()));
    if (!next) return kCannotGrow;
    last = *next;
    last_bits_at = append(last);
    ++header.layers;
  }
  Change bytes = change();
  for (uint32_t i = 0; i < last.hashes; ++i) {
    const uint64_t bit = probes.bit(last, i);
    const size_t at = last_bits_at + bit / 8;
    bytes.put<uint8_t>(at, bytes.get<uint8_t>(at) | 1U << bit % 8);
  }
  bytes.put<uint64_t>(last_bits_at - sizeof(Layer) + offsetof(Layer, items), last.items + 1);
  ++header.items;
  bytes.put(0, header);
  return true;
}

uint64_t BloomFilter::capacity() const {
  uint64_t sum = 0;
  any_layer([&sum](const Layer& layer, size_t /*bits_at*/) {
    sum += layer.capacity;
    return false;
  });
  return sum;
}

uint32_t BloomFilter::expansion() const {
  const auto header = get<Header>(0);
  return (header.options & kFixed) != 0 ? 0 : header.expansion;
}

std::vector<Sketch::Run> BloomFilter::runs() const {
  std::vector<Run> found;
  any_layer([&found](const Layer& layer, size_t bits_at) {
    found.push_back({bits_at, layer.bytes});
    return false;
  });
  return found;
}

std::string BloomFilter::outline() const {
  std::string text(view().substr(0, sizeof(Header)));
  for (const Run& run : runs()) text += view().substr(run.at - sizeof(Layer), sizeof(Layer));
  return text;
}

void BloomFilter::save(rdb::ModuleOutput& out, SaveRun save_run) const {
  const auto header = get<Header>(0);
  out.number(header.items);
  out.number(header.layers);
  out.number(header.options);
  out.number(header.expansion);
  for (const Run& run : runs()) {
    const auto layer = get<Layer>(run.at - sizeof(Layer));
    out.number(layer.capacity);
    out.float64(layer.error_rate);
    out.number(layer.hashes);
    out.float64(layer.bits_per_item);
    out.number(layer.bits);
    out.number(layer.modulus_log2);
    save_run(run);
    out.number(layer.items);
  }
}

void BloomFilter::load_from(rdb::ModuleInput& in) {
  rdb::require(in.version() > 0, "a Bloom filter is in the module's very first format");
  Header header{.items = in.number(), .layers = load_number<uint32_t>(in)};
  header.options = in.version() >= 2 ? load_number<uint32_t>(in) : 0;
  header.expansion = in.version() >= 4 ? load_number<uint32_t>(in) : kUsualExpansion;
  rdb::require(header.is_valid(), "a Bloom filter's header is damaged");
  for (uint32_t i = 0; i < header.layers; ++i) {
    Layer layer{};
    layer.capacity = in.number();
    layer.error_rate = in.float64();
    layer.hashes = load_number<uint32_t>(in);
    layer.bits_per_item = in.float64();
    layer.bits = in.number();
    layer.modulus_log2 = load_number<uint8_t>(in);
    const std::string_view bits = in.string();
    layer.bytes = bits.size();
    layer.items = in.number();
    rdb::require(layer.is_valid(), "a Bloom filter's layer is damaged");
    write(append(layer), bits);
  }
  change().put(0, header);
}

}  // namespace rk
