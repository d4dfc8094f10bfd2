#include "types/sorted_set/packed_scores.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>

#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"

namespace rk {
namespace {

// From the top of a score's last eight bytes: how many bytes it has besides the last, the index of its
// divisor, and then its signed numerator.
constexpr int kLengthShift = 61;
constexpr int kDivisorShift = 59;
constexpr int kHeaderBits = 64 - kDivisorShift;
constexpr uint64_t kPlainDouble = 7;
constexpr std::array<double, 4> kDivisors = {1, 10, 100, 1000};
constexpr double kNumeratorLimit = 0x1p50;

constexpr int numerator_bits(uint64_t extra_bytes) { return 8 * (extra_bytes + 1) - kHeaderBits; }

uint64_t encode(int64_t numerator, uint64_t divisor_index) {
  const int bits = std::bit_width(static_cast<uint64_t>(numerator < 0 ? ~numerator : numerator)) + 1;
  const uint64_t extra_bytes = (bits + kHeaderBits - 1) / 8;
  return extra_bytes << kLengthShift | divisor_index << kDivisorShift |
         static_cast<uint64_t>(numerator) << (64 - numerator_bits(extra_bytes)) >> kHeaderBits;
}

char tag_of(std::string_view name) { return static_cast<char>(hash_of(name)); }

void move_bytes(char* data, size_t from, size_t end, size_t to) {
  RK_CHECK(from <= end);
  std::memmove(data + to, data + from, end - from);
}

}  // namespace

PackedScore::PackedScore(Scored element, Packing packing) : name_(element.name), packing_(packing) {
  const bool keeps_minus_zero =
      packing == Packing::kWide && element.score == 0 && std::signbit(element.score);
  for (size_t index = 0; index < kDivisors.size() && !keeps_minus_zero; ++index) {
    const double scaled = element.score * kDivisors[index];
    if (std::abs(scaled) >= kNumeratorLimit) break;
    const int64_t numerator = std::llrint(scaled);
    if (static_cast<double>(numerator) / kDivisors[index] != element.score) continue;
    const uint64_t word = encode(numerator, index);
    store(score_ + 1, word);
    score_size_ = (word >> kLengthShift) + 1;
    return;
  }
  store(score_, element.score);
  score_[sizeof(double)] = static_cast<char>(kPlainDouble << kLengthShift >> 56);
}

void PackedScore::write(char* tag, char* size, char* content) const {
  *tag = tag_of(name_);
  if (packing_ == Packing::kWide) {
    store<uint16_t>(size, this->size());
  } else {
    store<uint8_t>(size, this->size());
  }
  std::copy(std::end(score_) - score_size_, std::end(score_), content + name_.copy(content, name_.size()));
}

inline Scored PackedScores::element_at(size_t rank, size_t offset) const {
  const char* begin = bytes_.data() + offset;
  const char* end = begin + content_size(rank);
  const auto word = load<uint64_t>(end - sizeof(uint64_t));
  const uint64_t extra_bytes = word >> kLengthShift;
  if (extra_bytes == kPlainDouble) {
    const char* score = end - PackedScore::kLongestScore;
    return {{begin, score}, load<double>(score)};
  }
  const auto numerator =
      static_cast<double>(static_cast<int64_t>(word << kHeaderBits) >> (64 - numerator_bits(extra_bytes)));
  const size_t divisor_index = (word >> kDivisorShift) % kDivisors.size();
  return {{begin, end - extra_bytes - 1},
          divisor_index == 0 ? numerator : numerator / kDivisors[divisor_index]};
}

size_t PackedScores::content_bytes(Ranks ranks) const {
  constexpr uint64_t kEvenBytes = 0x00ff00ff00ff00ff;
  constexpr uint64_t kSumIntoTopLane = 0x0001000100010001;
  size_t total = 0;
  size_t rank = ranks.begin;
  for (; packing_ == Packing::kNarrow && rank + 8 <= ranks.end; rank += 8) {
    const auto sizes = load<uint64_t>(bytes_.data() + size_offset(rank));
    total += ((sizes & kEvenBytes) + (sizes >> 8 & kEvenBytes)) * kSumIntoTopLane >> 48;
  }
  for (; rank < ranks.end; ++rank) total += content_size(rank);
  return total;
}

std::optional<Ranked> PackedScores::find(std::string_view name) const {
  if (count_ == 0) return std::nullopt;
  const std::string_view tags(bytes_.data() + tag_offset(0), count_);
  const char tag = tag_of(name);
  for (size_t rank = tags.find(tag); rank != std::string_view::npos; rank = tags.find(tag, rank + 1)) {
    const Scored element = element_at(rank, content_offset(rank));
    if (element.name == name) return Ranked{rank, element.score};
  }
  return std::nullopt;
}

size_t PackedScores::count_before(const Cut& cut) const {
  size_t low = 0;
  size_t low_offset = content_offset(0);
  for (size_t high = count_; low < high;) {
    const size_t middle = (low + high) / 2;
    const size_t offset = low_offset + content_bytes({low, middle});
    const Scored element = element_at(middle, offset);
    if (cut.follows(element.score, [&] { return element.name; })) {
      low = middle + 1;
      low_offset = offset + content_size(middle);
    } else {
      high = middle;
    }
  }
  return low;
}

void PackedScores::count_below_each(std::span<const double> ascending, size_t* counts) const {
  size_t rank = 0;
  size_t offset = content_offset(0);
  for (const double score : ascending) {
    while (rank < count_ && element_at(rank, offset).score < score) offset += content_size(rank++);
    *counts++ = rank;
  }
}

void PackedScores::visit(Ranks ranks, Order order, FunctionRef<void(Scored)> visitor) const {
  if (order == Order::kAscending) {
    size_t offset = content_offset(ranks.begin);
    for (size_t rank = ranks.begin; rank < ranks.end; offset += content_size(rank++)) {
      visitor(element_at(rank, offset));
    }
    return;
  }
  size_t offset = content_offset(ranks.end);
  for (size_t rank = ranks.end; rank > ranks.begin;) {
    offset -= content_size(--rank);
    visitor(element_at(rank, offset));
  }
}

void PackedScores::insert(std::span<char> bytes, size_t rank, const PackedScore& element) {
  char* data = bytes.data();
  const PackedScores old({data, bytes.size()});
  const size_t tag = tag_offset(rank);
  const size_t size = old.size_offset(rank);
  const size_t content = old.content_offset(rank);
  move_bytes(data, content, bytes.size(), content + element.footprint());
  const size_t index_growth = 1 + old.size_bytes();
  move_bytes(data, size, content, size + index_growth);
  move_bytes(data, tag, size, tag + 1);
  element.write(data + tag, data + size + 1, data + content + index_growth);
  store_count(data, old.count_ + 1, old.packing_);
}

size_t PackedScores::erase(std::span<char> bytes, Ranks ranks) {
  char* data = bytes.data();
  const PackedScores old({data, bytes.size()});
  const size_t count = ranks.size();
  const size_t index_loss = count * (1 + old.size_bytes());
  const size_t content = old.content_offset(ranks.begin);
  const size_t content_end = content + old.content_bytes(ranks);
  move_bytes(data, tag_offset(ranks.end), old.size_offset(ranks.begin), tag_offset(ranks.begin));
  move_bytes(data, old.size_offset(ranks.end), content, old.size_offset(ranks.begin) - count);
  move_bytes(data, content_end, bytes.size(), content - index_loss);
  store_count(data, old.count_ - count, old.packing_);
  return bytes.size() - (content_end - content) - index_loss;
}

void PackedScores::widen(std::span<char> bytes) {
  char* data = bytes.data();
  const PackedScores old({data, bytes.size()});
  RK_CHECK(old.packing_ == Packing::kNarrow && old.count_ <= kMostWideMembers);
  move_bytes(data, old.content_offset(0), bytes.size(), old.content_offset(0) + old.count_);
  char* sizes = data + old.size_offset(0);
  for (size_t rank = old.count_; rank-- > 0;) store<uint16_t>(sizes + 2 * rank, load<uint8_t>(sizes + rank));
  store_count(data, old.count_, Packing::kWide);
}

void PackedScores::write(char* to, std::span<const PackedScore> ascending, Packing packing) {
  const auto size_bytes = static_cast<size_t>(packing);
  store_count(to, ascending.size(), packing);
  char* tag = to + kCountBytes;
  char* size = tag + ascending.size();
  char* content = size + ascending.size() * size_bytes;
  for (const PackedScore& element : ascending) {
    element.write(tag++, size, content);
    size += size_bytes;
    content += element.size();
  }
}

void PackedScores::check_invariants() const {
  RK_CHECK(bytes_.empty() || content_offset(count_) == bytes_.size());
  for (size_t rank = 0; rank < count_; ++rank) {
    const Scored element = element_at(rank, content_offset(rank));
    RK_CHECK(find(element.name).value_or(Ranked{.rank = count_}).rank == rank);
    RK_CHECK(rank == 0 || element_at(rank - 1, content_offset(rank - 1)) < element);
  }
}

bool PackedScores::names_repeat(std::span<const Scored> elements) {
  std::bitset<8192> seen;
  for (size_t i = 0; i < elements.size(); ++i) {
    auto bit = seen[hash_of(elements[i].name) % seen.size()];
    if (bit && std::ranges::count(elements.first(i), elements[i].name, &Scored::name) != 0) return true;
    bit = true;
  }
  return false;
}

}  // namespace rk
