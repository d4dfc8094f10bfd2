#include "types/bloom/string_filter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "redkite/base/hash.hpp"
#include "types/sketch/sketch.hpp"

namespace rk {
namespace {

constexpr std::string_view kMagic = "RKBLOOM2";
constexpr std::string_view kFirstMagic = "RKBLOOM1";
constexpr char kSeal = '#';
constexpr uint32_t kMostLayers = 1024;
constexpr int kMostBitsPerProbe = 12;
// The sizing gives an average. This keeps nearly every single filter under the rate that was asked for.
constexpr double kSafetyFactor = 0.75;

constexpr Error kNotFilter{"WRONGTYPE Key is not a valid Bloom filter"};
constexpr Error kDamaged{"INVALIDOBJ Corrupted Bloom filter detected"};
constexpr Error kCannotScale{"ERR non scaling filter is full"};
constexpr Error kTooLarge{"ERR a Bloom filter may take at most 512 MB"};
constexpr Error kTooManyLayers{"ERR a Bloom filter may have at most 1024 sub-filters"};

struct Block {
  static constexpr int kBits = 496;

  bool has(unsigned bit) const { return (bits[bit / 8] >> (bit % 8) & 1) != 0; }
  void set(unsigned bit) { bits[bit / 8] |= 1U << (bit % 8); }
  bool empty() const { return check == 0 && bits == decltype(bits){}; }
  // Zero for an empty block, so that a new layer is all zeros.
  uint16_t proper_check() const {
    static const uint64_t of_empty = stable_hash_of(bytes_of(decltype(bits){}));
    return stable_hash_of(bytes_of(bits)) ^ of_empty;
  }

  std::array<uint8_t, kBits / 8> bits;
  uint16_t check;
};
static_assert(sizeof(Block) == 64);

// The chance that `bits` random bits are all set, in a block that has had a Poisson number of such probes
// with the mean `load`. It is the mean of (1 - clear^probes)^bits, expanded by the binomial theorem.
double chance_of_false_match(double load, int bits) {
  const double clear = std::pow(1 - 1.0 / Block::kBits, bits);
  double chance = 0;
  double binomial = 1;
  double power = 1;
  for (int i = 0; i <= bits; ++i) {
    chance += binomial * std::exp(load * (power - 1));
    binomial *= -static_cast<double>(bits - i) / (i + 1);
    power *= clear;
  }
  return chance;
}

// An item's 128-bit hash, as the start and step of a SplitMix64 sequence.
struct Draws {
  Draws(std::string_view item, uint64_t seed)
      : state(stable_hash_of(item, seed)), step(stable_hash_of(item, ~seed) | 1) {}

  // Each probe has a stretch of the sequence to itself.
  Draws for_probe(size_t layer_at, unsigned probe) const {
    Draws draws = *this;
    draws.state += (layer_at << 16 | probe << 3) * step;
    return draws;
  }
  uint64_t next() {
    uint64_t mixed = state += step;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }

  uint64_t state;
  uint64_t step;
};

}  // namespace

struct StringFilter::Shape {
  // For `capacity` items that may spend `share` of the error rate.
  static Shape fitting(uint64_t capacity, double error_rate, double share) {
    const double bits_wanted = -std::log2(error_rate) - std::log2(share * kSafetyFactor);
    const int probes = static_cast<int>(std::ceil(bits_wanted / kMostBitsPerProbe));
    const int bits = std::max(1, static_cast<int>(bits_wanted / probes));
    // From the load that evenly filled blocks could bear.
    double load = Block::kBits * std::numbers::ln2 * probes / bits_wanted;
    while (chance_of_false_match(load, bits) > std::exp2(-bits_wanted / probes)) load *= 0.98;
    const double blocks = std::ceil(static_cast<double>(capacity) * probes / load);
    return {capacity, static_cast<uint32_t>(std::min<double>(blocks, UINT32_MAX)),
            static_cast<uint16_t>(probes), static_cast<uint16_t>(bits)};
  }

  size_t seal_offset() const { return sizeof(Shape) + size_t{blocks} * sizeof(Block); }
  size_t bytes(bool with_used_bits) const {
    return seal_offset() + (with_used_bits ? sizeof kSeal + (size_t{blocks} + 7) / 8 : 0);
  }
  bool is_usable() const {
    constexpr int kMostProbes = 128;  // The smallest double needs 92.
    return blocks > 0 && probes <= kMostProbes && bits_per_probe <= kMostBitsPerProbe;
  }

  uint64_t capacity;
  uint32_t blocks;
  uint16_t probes;  // Blocks that an item uses.
  uint16_t bits_per_probe;
};

struct StringFilter::Layer : Shape {
  size_t seal_at() const { return at + seal_offset(); }

  size_t at;
  size_t end;
};

// One of an item's blocks in a layer, and its bits there.
class StringFilter::Probe {
 public:
  Probe(const Draws& item, const Layer& layer, unsigned index)
      : draws_(item.for_probe(layer.at, index)),
        bits_(layer.bits_per_probe),
        number_((draws_.next() >> 32) * layer.blocks >> 32),
        layer_(layer) {}

  size_t offset() const { return layer_.at + sizeof(Shape) + number_ * sizeof(Block); }
  size_t used_bit_offset() const { return layer_.seal_at() + sizeof kSeal + number_ / 8; }
  char used_bit() const { return static_cast<char>(1U << number_ % 8); }
  Block block_in(const String& string) const {
    const std::string_view bytes = string.view();
    RK_CHECK(bytes.size() >= sizeof(Block) && offset() <= bytes.size() - sizeof(Block));
    return load<Block>(bytes.data() + offset());
  }
  void for_each_bit(auto visit) const {
    Draws draws = draws_;
    uint64_t drawn = 0;
    for (unsigned i = 0; i < bits_; ++i, drawn >>= 16) {
      if (i % 4 == 0) drawn = draws.next();
      visit((drawn & 0xffff) * Block::kBits >> 16);
    }
  }
  bool matches(const Block& block) const {
    bool all = true;
    for_each_bit([&](unsigned bit) { all &= block.has(bit); });
    return all;
  }

 private:
  Draws draws_;
  unsigned bits_;
  size_t number_;
  const Layer& layer_;
};

bool StringFilter::tracks_used_blocks() const { return bytes_of(header_.magic) == kMagic; }

StringFilter::Layer StringFilter::layer_at(size_t offset) const {
  const auto shape = load<Shape>(string_->view().data() + offset);
  return {shape, offset, offset + shape.bytes(tracks_used_blocks())};
}

bool StringFilter::any_layer(auto test) const {
  for (size_t at = sizeof(Header); at <= last_layer_at_;) {
    const Layer layer = layer_at(at);
    if (test(layer)) return true;
    at = layer.end;
  }
  return false;
}

void StringFilter::note_layer(size_t offset) {
  last_layer_at_ = offset;
  capacity_ += layer_at(offset).capacity;
  shapes_check_ = stable_hash_of(string_->view().substr(offset, sizeof(Shape)), shapes_check_);
}

uint64_t StringFilter::header_check() const {
  return stable_hash_of(bytes_of(header_).substr(0, offsetof(Header, check)), shapes_check_);
}

Result<StringFilter> StringFilter::open(const String& string) {
  static_assert(sizeof(Header) == 48 && sizeof(Shape) == 16);
  const std::string_view bytes = string.view();
  if (!bytes.starts_with(kMagic) && !bytes.starts_with(kFirstMagic)) return kNotFilter;
  if (bytes.size() < sizeof(Header)) return kDamaged;
  StringFilter filter(string, load<Header>(bytes.data()));
  const Header& header = filter.header_;
  if (header.layers == 0 || header.layers > kMostLayers || !(header.error_rate > 0 && header.error_rate < 1))
    return kDamaged;
  size_t at = sizeof(Header);
  for (uint32_t i = 0; i < header.layers; ++i) {
    if (at + sizeof(Shape) > bytes.size() || !filter.layer_at(at).is_usable()) return kDamaged;
    filter.note_layer(at);
    at = filter.layer_at(at).end;
  }
  if (at != bytes.size() || header.check != filter.header_check()) return kDamaged;
  return filter;
}

Status StringFilter::add_layer(const Shape& shape, Sink& sink) {
  const size_t at = string_->size();
  const size_t end = at + shape.bytes(tracks_used_blocks());
  if (end > kMostBytes) return kTooLarge;
  RK_TRY(sink.extend_to(end));
  sink.write(at, bytes_of(shape));
  if (tracks_used_blocks()) sink.write(at + shape.seal_offset(), bytes_of(kSeal));
  ++header_.layers;
  note_layer(at);
  return kOk;
}

Status StringFilter::grow(Sink& sink) {
  if (header_.expansion == 0) return kCannotScale;
  if (header_.layers == kMostLayers) return kTooManyLayers;
  const double share = 1.0 / ((header_.layers + 1) * (header_.layers + 2));
  Shape shape =
      Shape::fitting(layer_at(last_layer_at_).capacity * header_.expansion, header_.error_rate, share);
  while (shape.capacity > 1 && string_->size() + shape.bytes(tracks_used_blocks()) > kMostBytes) {
    shape = Shape::fitting(shape.capacity / 2, header_.error_rate, share);
  }
  return add_layer(shape, sink);
}

void StringFilter::save_header(Sink& sink) {
  header_.check = header_check();
  sink.write(0, bytes_of(header_));
}

Status StringFilter::verify(std::string_view item) const {
  const Draws draws(item, header_.seed);
  const std::string_view bytes = string_->view();
  const bool tracked = tracks_used_blocks();
  const bool damaged = any_layer([&](const Layer& layer) {
    if (tracked && bytes[layer.seal_at()] != kSeal) return true;
    for (unsigned i = 0; i < layer.probes; ++i) {
      const Probe probe(draws, layer, i);
      const Block block = probe.block_in(*string_);
      if (block.check != block.proper_check()) return true;
      if (tracked && block.empty() == ((bytes[probe.used_bit_offset()] & probe.used_bit()) != 0)) return true;
    }
    return false;
  });
  return damaged ? Status(kDamaged) : kOk;
}

bool StringFilter::contains(std::string_view item) const {
  const Draws draws(item, header_.seed);
  return any_layer([&](const Layer& layer) {
    for (unsigned i = 0; i < layer.probes; ++i) {
      if (const Probe probe(draws, layer, i); !probe.matches(probe.block_in(*string_))) return false;
    }
    return true;
  });
}

Result<bool> StringFilter::add(std::string_view item, Sink& sink) {
  if (contains(item)) return false;
  if (header_.items >= capacity_) RK_TRY(grow(sink));
  const Draws draws(item, header_.seed);
  const Layer layer = layer_at(last_layer_at_);
  for (unsigned i = 0; i < layer.probes; ++i) {
    const Probe probe(draws, layer, i);
    Block block = probe.block_in(*string_);
    if (block.empty() && tracks_used_blocks()) {
      const auto bits = static_cast<char>(string_->view()[probe.used_bit_offset()] | probe.used_bit());
      sink.write(probe.used_bit_offset(), bytes_of(bits));
    }
    probe.for_each_bit([&block](unsigned bit) { block.set(bit); });
    block.check = block.proper_check();
    sink.write(probe.offset(), bytes_of(block));
  }
  ++header_.items;
  return true;
}

}  // namespace rk
