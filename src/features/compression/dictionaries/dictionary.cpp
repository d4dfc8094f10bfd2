#include "features/compression/dictionaries/dictionary.hpp"

namespace rk::compression {

struct Dictionary::SharedDecoder {
  zstd::Decoder decoder;
  zstd::CountedBytes counted{decoder.memory_bytes()};
};

namespace {

constinit std::weak_ptr<Dictionary::SharedDecoder> shared_decoder;
constinit Dictionary::Census all_dictionaries;
constinit uint64_t last_serial = 0;

}  // namespace

std::shared_ptr<Dictionary> Dictionary::make(zstd::Tables tables) {
  if (!can_make_another()) return nullptr;
  std::shared_ptr<SharedDecoder> decoder = shared_decoder.lock();
  if (decoder == nullptr) decoder = std::make_shared<SharedDecoder>();
  if (!decoder->decoder.is_ready()) return nullptr;
  shared_decoder = decoder;
  return std::make_shared<Dictionary>(std::move(tables), std::move(decoder));
}

Dictionary::Census Dictionary::census() {
  Census census = all_dictionaries;
  if (const auto decoder = shared_decoder.lock()) census.memory_bytes += decoder->counted.get();
  return census;
}

Dictionary::Dictionary(zstd::Tables tables, std::shared_ptr<SharedDecoder> decoder)
    : serial(++last_serial), tables_(std::move(tables)), decoder_(std::move(decoder)) {
  if (!is_blank()) ++all_dictionaries.trained;
  count_memory(tables_.memory_bytes());
}

Dictionary::~Dictionary() {
  if (!is_blank()) --all_dictionaries.trained;
  count_memory(0);
}

void Dictionary::decode(std::string_view encoded, std::span<char> plain) const {
  decoder_->decoder.decode(encoded, tables_, plain);
}

void Dictionary::retire() {
  is_retired_ = true;
  tables_.drop_for_encoding();
  count_memory(tables_.memory_bytes());
}

void Dictionary::count_memory(size_t bytes) {
  all_dictionaries.memory_bytes += bytes - counted_.get();
  counted_.set(bytes);
}

}  // namespace rk::compression
