#include "features/compression/dictionaries/zstd.hpp"

#include <algorithm>
#include <array>
#include <bit>

// For our own allocator and table sizes. That part of the interface may change, so zstd is linked statically.
#define ZDICT_STATIC_LINKING_ONLY
#define ZSTD_STATIC_LINKING_ONLY
#include <zdict.h>
#include <zstd.h>

#include "redkite/base/bytes.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/memory/heap.hpp"

namespace rk::zstd {
namespace {

constexpr ZSTD_customMem kOurMemory = {
    .customAlloc = [](void* /*opaque*/, size_t size) { return allocator.load()(size); },
    .customFree = [](void* /*opaque*/, void* block) { std::free(block); },
    .opaque = nullptr,
};

constexpr int kLevel = 3;
constexpr size_t kOutputBytes = ZSTD_COMPRESSBOUND(ZSTD_BLOCKSIZE_MAX);

// From RFC 8878, section 3.1.1.
constexpr char kOneSegmentWithFourByteSize = static_cast<char>(0xa0);
constexpr size_t kFrameHeaderBytes = 9;
constexpr size_t kBlockHeaderBytes = 3;
constexpr uint32_t last_compressed_block(size_t size) { return size << 3 | 2 << 1 | 1; }

// Level 3's way of searching, in tables of one and a half times the content's size. Twice that gains 1%, and
// the next better way gains 7% in four times as long.
ZSTD_compressionParameters parameters_for(size_t content_size) {
  const unsigned content_log = std::max<unsigned>(std::bit_width(content_size - 1), 15);
  return {.windowLog = 19,
          .chainLog = content_log - 3,
          .hashLog = content_log - 2,
          .searchLog = 1,
          .minMatch = 5,
          .targetLength = 0,
          .strategy = ZSTD_dfast};
}

}  // namespace

void Free::operator()(ZSTD_CCtx* context) const { ZSTD_freeCCtx(context); }
void Free::operator()(ZSTD_DCtx* context) const { ZSTD_freeDCtx(context); }

void CountedBytes::set(size_t bytes) {
  if (bytes == bytes_) return;
  heap::count_foreign(static_cast<ptrdiff_t>(bytes - bytes_));
  total_bytes += bytes - bytes_;
  bytes_ = bytes;
}

// In memory of our own, because ZSTD_createCDict_advanced crashes if its allocation fails (up to 1.5.5).
std::optional<Tables> Tables::reserve(size_t content_size) {
  Tables tables{.content = Bytes::allocate(content_size),
                .encoding_memory = Bytes::allocate(ZSTD_estimateCDictSize_advanced(
                    content_size, parameters_for(content_size), ZSTD_dlm_byRef)),
                .decoding_memory = Bytes::allocate(ZSTD_estimateDDictSize(content_size, ZSTD_dlm_byRef))};
  if (tables.is_blank() || tables.encoding_memory.data == nullptr || tables.decoding_memory.data == nullptr)
    return std::nullopt;
  return tables;
}

bool Tables::train(std::string_view values, std::span<const size_t> sizes) {
  if (sizes.empty()) return false;
  ZDICT_fastCover_params_t how{};
  // The content is made of pieces of `k` bytes, and those of nearly a whole value do best.
  how.k = std::min(std::clamp<size_t>(values.size() / sizes.size() * 3 / 4, 200, 1000), content.size);
  how.d = 8;
  how.f = std::clamp<unsigned>(std::bit_width(values.size()) - 2, 12, 18);
  how.zParams.compressionLevel = kLevel;
  char* const learnt = content.data.get();
  const size_t size =
      ZDICT_trainFromBuffer_fastCover(learnt, content.size, values.data(), sizes.data(), sizes.size(), how);
  if (ZDICT_isError(size) != 0) return false;

  for_encoding = ZSTD_initStaticCDict(encoding_memory.data.get(), encoding_memory.size, learnt, size,
                                      ZSTD_dlm_byRef, ZSTD_dct_fullDict, parameters_for(size));
  for_decoding = ZSTD_initStaticDDict(decoding_memory.data.get(), decoding_memory.size, learnt, size,
                                      ZSTD_dlm_byRef, ZSTD_dct_fullDict);
  return for_encoding != nullptr && for_decoding != nullptr;
}

std::optional<std::string_view> Encoder::encode(std::string_view plain, const Tables& tables) {
  RK_CHECK(plain.size() <= ZSTD_BLOCKSIZE_MAX && tables.is_blank() == (tables.for_encoding == nullptr));
  if (context_ == nullptr) context_.reset(ZSTD_createCCtx_advanced(kOurMemory));
  if (output_ == nullptr) output_ = Bytes::allocate(kOutputBytes).data;
  if (context_ == nullptr || output_ == nullptr) return std::nullopt;

  char* const frame = output_.get();
  const size_t size =
      tables.is_blank()
          ? ZSTD_compressCCtx(context_.get(), frame, kOutputBytes, plain.data(), plain.size(), kLevel)
          : ZSTD_compress_usingCDict(context_.get(), frame, kOutputBytes, plain.data(), plain.size(),
                                     tables.for_encoding);
  if (ZSTD_isError(size) != 0) {
    context_.reset();  // One whose allocation has failed is not fit for reuse.
    return std::nullopt;
  }
  const std::string_view block = std::string_view(frame, size).substr(ZSTD_frameHeaderSize(frame, size));
  const std::string_view content = block.substr(kBlockHeaderBytes);
  const bool is_one_compressed_block =
      (load<uint32_t>(block.data()) & 0xffffff) == last_compressed_block(content.size());
  return is_one_compressed_block && content.size() < plain.size() ? content : plain;
}

size_t Encoder::memory_bytes() const {
  return ZSTD_sizeof_CCtx(context_.get()) + (output_ != nullptr ? kOutputBytes : 0);
}

Decoder::Decoder() : context_(ZSTD_createDCtx_advanced(kOurMemory)) {}

void Decoder::decode(std::string_view encoded, const Tables& tables, std::span<char> plain) {
  RK_CHECK(encoded.size() <= plain.size() && plain.size() <= ZSTD_BLOCKSIZE_MAX);
  if (encoded.size() == plain.size()) {
    copy_bytes(plain.data(), encoded);
    return;
  }
  // The frame that the encoder left out.
  std::array<char, kFrameHeaderBytes + kBlockHeaderBytes + ZSTD_BLOCKSIZE_MAX> frame;
  store<uint32_t>(frame.data(), ZSTD_MAGICNUMBER);
  frame[4] = kOneSegmentWithFourByteSize;
  store<uint32_t>(&frame[5], plain.size());
  store(&frame[kFrameHeaderBytes], last_compressed_block(encoded.size()));
  const char* end = copy_bytes(&frame[kFrameHeaderBytes + kBlockHeaderBytes], encoded);
  const size_t size = ZSTD_decompress_usingDDict(context_.get(), plain.data(), plain.size(), frame.data(),
                                                 end - frame.data(), tables.for_decoding);
  RK_CHECK(size == plain.size());
}

size_t Decoder::memory_bytes() const { return ZSTD_sizeof_DCtx(context_.get()); }

}  // namespace rk::zstd
