#include "features/compression/dictionaries/family.hpp"

#include <bit>
#include <cstdlib>

namespace rk::compression {
namespace {

// A family is judged on a window of at least this much.
constexpr size_t kWindowBytes = size_t{256} * 1024;
constexpr size_t kWindowValues = 64;

constexpr size_t kBytesBeforeFirstWish = size_t{32} * 1024;
// Values can change and still shrink as much as before, though a new dictionary would do better.
constexpr size_t kBytesBeforeRoutineRetraining = size_t{256} << 20;
// The smallest dictionary takes half as much memory as this.
constexpr size_t kBytesThatMightPay = size_t{256} * 1024;
// Twice the dictionary saves some 3% of the compressed values, and takes 2.5 times its size in memory.
constexpr size_t kValueBytesPerDictionaryByte = 128;

constexpr double kShareNotWorthTheTime = 0.92;
constexpr double kDrift = 1.2;
constexpr double kGainOfFirstDictionary = 0.9;
constexpr double kGainOfLaterDictionary = 0.98;

constexpr int64_t kMsBeforeEmptyDictionaryGoes = 2000;
constexpr int64_t kMsBeforeEmptyFamilyGoes = 300'000;

}  // namespace

Dictionary* Family::dictionary() {
  if (dictionary_ == nullptr) dictionary_ = Dictionary::make({});
  return dictionary_.get();
}

void Family::note_attempt(size_t plain_size, size_t encoded_size, UnixMs now) {
  last_attempt_at_ = now;
  bytes_since_training_ += plain_size;
  if (!is_trained()) consider_first_wish();
  if (encoded_size < plain_size * 3 / 4) rest_ = {};
  window_.add(plain_size, encoded_size);
  ++values_in_window_;
  if (window_.plain >= kWindowBytes && values_in_window_ >= kWindowValues) judge_window(now);
}

// A load or a burst of writes brings a whole cache's worth within one pause, so growth ends the pause.
void Family::consider_first_wish() {
  if (bytes_since_training_ < kBytesBeforeFirstWish) return;
  wish_ = Wish::kFirst;
  if (has_been_tried_ && compressed_plain_bytes() > 2 * plain_bytes_when_tried_) has_been_tried_ = false;
  if (!has_been_tried_) retry_ = {};
}

void Family::judge_window(UnixMs now) {
  if (window_.share() > kShareNotWorthTheTime) rest_.start(now);
  if (is_trained()) {
    const size_t routine_bytes = std::max(kBytesBeforeRoutineRetraining, 2 * compressed_plain_bytes());
    if (has_drifted(window_)) {
      wish_ = Wish::kFresh;
    } else if (best_dictionary_bytes() > dictionary_bytes_tried_ || bytes_since_training_ > routine_bytes) {
      wish_ = Wish::kLarger;
    }
  }
  window_ = {};
  values_in_window_ = 0;
}

bool Family::has_drifted(const Sizes& values) const {
  return values.share() > expected_share_ * kDrift || values.share() < expected_share_ / kDrift;
}

size_t Family::compressed_plain_bytes() const {
  size_t bytes = dictionary_ != nullptr ? dictionary_->totals().plain_bytes : 0;
  for (const auto& retired : retired_) {
    if (const auto dictionary = retired.lock()) bytes += dictionary->totals().plain_bytes;
  }
  return bytes;
}

size_t Family::best_dictionary_bytes() const {
  return std::clamp(std::bit_floor(compressed_plain_bytes() / kValueBytesPerDictionaryByte),
                    kSmallestDictionary, kLargestDictionary);
}

bool Family::is_improved_by(const Training& training) const {
  if (!training.tables) return false;
  const double before = training.before.share();
  const double after = training.after.share();
  if (!is_trained()) return after < before * kGainOfFirstDictionary;
  return after < before * kGainOfLaterDictionary && pays_for(training);
}

bool Family::pays_for(const Training& training) const {
  const double saved_share = training.before.share() - training.after.share();
  const size_t freed_bytes = is_trained() ? dictionary_->memory_bytes() : 0;
  return saved_share * static_cast<double>(compressed_plain_bytes()) + static_cast<double>(freed_bytes) >
         static_cast<double>(training.tables->memory_bytes());
}

bool Family::might_pay_for_dictionary() const { return compressed_plain_bytes() >= kBytesThatMightPay; }

bool Family::adopt(Training training, UnixMs now) {
  std::shared_ptr<Dictionary> trained = Dictionary::make(std::move(*training.tables));
  if (trained == nullptr) return false;
  retire_dictionary();
  dictionary_ = std::move(trained);
  end_wish(training.after.share());
  has_been_tried_ = true;
  last_attempt_at_ = now;
  window_ = {};
  values_in_window_ = 0;
  rest_ = {};
  retry_ = {};
  return true;
}

void Family::do_without(const Sizes& sampled, UnixMs now) {
  if (sampled.plain > 0) expected_share_ = sampled.share();
  has_been_tried_ = true;
  plain_bytes_when_tried_ = std::max(compressed_plain_bytes(), kBytesBeforeFirstWish);
  put_off(now);
}

void Family::put_off(UnixMs now) {
  end_wish(expected_share_);
  // Its values may all be compressed by now, and then no attempt would renew the wish.
  if (!is_trained()) wish_ = Wish::kFirst;
  retry_.start(now);
}

void Family::end_wish(double expected_share) {
  wish_ = Wish::kNone;
  dictionary_bytes_tried_ = best_dictionary_bytes();
  expected_share_ = expected_share;
  bytes_since_training_ = 0;
}

void Family::retire_dictionary() {
  if (dictionary_ == nullptr) return;
  dictionary_->retire();
  retired_.push_back(dictionary_);
  dictionary_.reset();
}

bool Family::tend(UnixMs now) {
  const int64_t idle_ms = std::abs(now - last_attempt_at_);
  if (dictionary_ != nullptr && dictionary_->totals().values == 0 && idle_ms > kMsBeforeEmptyDictionaryGoes) {
    if (is_trained()) has_been_tried_ = false;
    retire_dictionary();
  }
  std::erase_if(retired_, [](const auto& retired) { return retired.expired(); });
  return dictionary_ != nullptr || !retired_.empty() || idle_ms < kMsBeforeEmptyFamilyGoes;
}

}  // namespace rk::compression
