#include "features/compression/dictionaries/sample.hpp"

#include <algorithm>

#include "redkite/base/bytes.hpp"

namespace rk::compression {
namespace {

// A long value is cut up, because training needs many samples.
constexpr size_t kFewestPieces = 16;
constexpr size_t kPiecesPerTestPiece = 8;

}  // namespace

size_t Sample::block_bytes(size_t capacity_bytes) {
  return most_pieces(capacity_bytes) * (sizeof(size_t) + sizeof(uint32_t)) + filter_bytes(capacity_bytes) +
         capacity_bytes;
}

std::unique_ptr<Sample> Sample::make(size_t capacity_bytes, size_t dictionary_bytes) {
  zstd::Pointer<char> block = zstd::Bytes::allocate(block_bytes(capacity_bytes)).data;
  std::optional<zstd::Tables> tables = zstd::Tables::reserve(dictionary_bytes);
  if (block == nullptr || !tables) return nullptr;
  return std::make_unique<Sample>(std::move(block), capacity_bytes, std::move(*tables));
}

Sample::Sample(zstd::Pointer<char> block, size_t capacity_bytes, zstd::Tables tables)
    : block_(std::move(block)),
      capacity_(capacity_bytes),
      tables_(std::move(tables)),
      sizes_(reinterpret_cast<size_t*>(block_.get())),
      encoded_sizes_(reinterpret_cast<uint32_t*>(sizes_ + most_pieces(capacity_))),
      had_key_(reinterpret_cast<uint8_t*>(encoded_sizes_ + most_pieces(capacity_))),
      values_(reinterpret_cast<char*>(had_key_ + filter_bytes(capacity_))),
      counted_(block_bytes(capacity_) + tables_.memory_bytes()),
      transient_(memory::Transient::kBuffers, counted_.get()) {
  std::fill_n(had_key_, filter_bytes(capacity_), 0);
}

void Sample::add(uint64_t key_hash, std::string_view value, size_t encoded_size) {
  filter_byte(key_hash) |= 1U << key_hash % 8;
  for (std::string_view rest = value; !rest.empty() && !is_full(); ++count_) {
    const std::string_view piece = rest.substr(0, std::min(capacity_ / kFewestPieces, capacity_ - size_));
    copy_bytes(values_ + size_, piece);
    sizes_[count_] = piece.size();
    encoded_sizes_[count_] = encoded_size * piece.size() / value.size();
    size_ += piece.size();
    rest.remove_prefix(piece.size());
  }
}

Training Sample::train() {
  const size_t taught = count_ - (count_ + kPiecesPerTestPiece - 1) / kPiecesPerTestPiece;
  size_t offset = 0;
  for (const size_t size : std::span(sizes_, taught)) offset += size;
  if (!tables_.train({values_, offset}, {sizes_, taught})) return {};

  Training training{.tables = std::move(tables_)};
  zstd::Encoder encoder;
  for (size_t i = taught; i < count_; offset += sizes_[i++]) {
    const auto encoded = encoder.encode({values_ + offset, sizes_[i]}, *training.tables);
    if (!encoded) return {};
    training.before.add(sizes_[i], encoded_sizes_[i]);
    training.after.add(sizes_[i], encoded->size());
  }
  return training;
}

}  // namespace rk::compression
