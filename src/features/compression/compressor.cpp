#include "features/compression/compressor.hpp"

#include "features/compression/dictionaries/database_families.hpp"

namespace rk::compression {
namespace {

// A dictionary that takes more memory than its last values is better gone, even if they grow.
bool is_outlived(const Dictionary& dictionary) {
  return dictionary.is_retired() && dictionary.memory_bytes() > dictionary.totals().stored_bytes;
}

// After a drift the old values do best where they are, which the first few of them show.
bool is_worth_offering_move(Dictionary& from, const Dictionary& to) {
  constexpr uint32_t kOffersBeforeJudging = 32;
  if (&from == &to || to.is_blank()) return false;
  if (from.moves.to_serial != to.serial) from.moves = {.to_serial = to.serial};
  return from.moves.offered < kOffersBeforeJudging || 2 * from.moves.made > from.moves.offered ||
         is_outlived(from);
}

}  // namespace

Compressor::Compressor(Engine& engine, const CompressionSettings& settings)
    : trainer(settings),
      keyspace_(engine.keyspace),
      hooks_(engine.hooks),
      is_stress_(*settings.stress),
      shortest_value_(is_stress_ ? 1 : kShortestValue) {}

Outcome Compressor::compress(const Place& place) {
  const Entry& entry = place.entry;
  if (!is_candidate(entry) || keyspace_.must_stay_plain(entry)) return {};
  const UnixMs now = keyspace_.now();
  const std::string_view plain = entry.value();
  const std::shared_ptr<Family> family = family_of(place);
  if (family == nullptr) return {};

  Outcome outcome;
  Dictionary* dictionary = is_stress_ || !family->skips_next_value(now) ? family->dictionary() : nullptr;
  std::optional<std::string_view> encoded;
  if (dictionary != nullptr) {
    encoded = encode(plain, *dictionary);
    outcome.bytes_worked_on = plain.size();
  }
  const size_t encoded_size = encoded.value_or(plain).size();
  if (dictionary != nullptr) family->note_attempt(plain.size(), encoded_size, now);
  if (trainer.wants(family, place.hash, now)) {
    trainer.take(family, place.hash, plain, encoded_size, now);
    outcome.bytes_sampled = plain.size();
  }
  if (encoded && is_worth_keeping(entry, *encoded)) {
    outcome.bytes_saved = replace(place, dictionary->make_entry(entry, *encoded));
    ++stats.compressions;
  }
  return outcome;
}

Outcome Compressor::improve(const Place& place) {
  const UnixMs now = keyspace_.now();
  const std::shared_ptr<Family> family = family_of(place);
  if (family == nullptr) return {};
  Dictionary& from = Dictionary::of(place.entry);
  const Sizes sizes{.plain = CompressedHeader::of(place.entry).plain_size,
                    .encoded = place.entry.value().size() - CompressedHeader::kBytes};
  const bool moves = family->is_trained() && is_worth_offering_move(from, *family->dictionary());
  const bool teaches = !moves && family->can_learn_from(sizes) && trainer.wants(family, place.hash, now);
  if (!moves && !teaches) return {};

  const PlainEntry plain(place.entry);
  Outcome outcome{.bytes_worked_on = sizes.plain};
  if (teaches) {
    trainer.take(family, place.hash, plain->value(), sizes.encoded, now);
    outcome.bytes_sampled = sizes.plain;
    return outcome;
  }
  Dictionary& to = *family->dictionary();
  const std::optional<std::string_view> encoded = encode(plain->value(), to);
  ++from.moves.offered;
  if (!encoded || (encoded->size() > sizes.encoded && !is_outlived(from))) return outcome;
  ++from.moves.made;
  outcome.bytes_saved = replace(place, to.make_entry(*plain, *encoded));  // That may be the end of `from`.
  outcome.has_moved = true;
  return outcome;
}

Outcome Compressor::expand(const Place& place) {
  const size_t size = CompressedHeader::of(place.entry).plain_size;
  replace(place, make_plain_entry(place.entry));
  ++stats.expansions;
  return {.bytes_worked_on = size, .has_moved = true};
}

void Compressor::tend() {
  DatabaseFamilies::tend_all(keyspace_);
  if (!has_encoded_since_tick_) {
    encoder_ = {};
    count_encoder();
  }
  has_encoded_since_tick_ = false;
}

std::shared_ptr<Family> Compressor::family_of(const Place& place) const {
  Audience audience;
  hooks_.find_audience(place.entry.key(), audience);
  if (audience.has_blind_writer) return nullptr;
  return DatabaseFamilies::of(place.keyspace, place.db).find(place.entry, audience.id);
}

std::optional<std::string_view> Compressor::encode(std::string_view plain, const Dictionary& dictionary) {
  const std::optional<std::string_view> encoded = encoder_.encode(plain, dictionary.tables());
  has_encoded_since_tick_ = true;
  count_encoder();
  return encoded;
}

void Compressor::count_encoder() {
  encoder_bytes_.set(encoder_.memory_bytes());
  encoder_transient_bytes_.set(encoder_bytes_.get());
}

// Every read will pay for it, so it has to save a tenth.
bool Compressor::is_worth_keeping(const Entry& plain, std::string_view encoded) const {
  return is_stress_ || CompressedHeader::kBytes + encoded.size() <= plain.value().size() * 9 / 10;
}

// Gives the bytes that this saves, if any.
size_t Compressor::replace(const Place& place, Entry* replacement) {
  const size_t before = place.entry.total_size();
  const size_t after = replacement->total_size();
  place.keyspace.change_form(place.db, place.hash, place.entry, replacement);
  return before - std::min(before, after);
}

}  // namespace rk::compression
