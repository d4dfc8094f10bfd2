// What compression knows of one family of keys: its dictionary, how well that does, and so whether its values
// are worth compressing and whether it wants a new dictionary.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "features/compression/dictionaries/dictionary.hpp"
#include "features/compression/dictionaries/sample.hpp"
#include "redkite/base/time.hpp"

namespace rk::compression {

// A pause that doubles each time, from a second to a minute.
class Backoff {
 public:
  // A clock that has stepped back ends it.
  bool is_on(UnixMs now) const { return now >= from_ && now < from_ + length_ms_; }
  void start(UnixMs now) {
    from_ = now;
    length_ms_ = std::clamp<int64_t>(2 * length_ms_, 1000, 60'000);
  }

 private:
  UnixMs from_ = 0;
  int64_t length_ms_ = 0;
};

class Family {
 public:
  static constexpr size_t kSmallestDictionary = size_t{32} * 1024;
  static constexpr size_t kLargestDictionary =
      size_t{128} * 1024;  // Larger ones fall out of the CPU's cache.

  // Why it wants a new dictionary.
  enum class Wish : uint8_t {
    kNone,
    kFirst,
    kLarger,  // It has grown enough to pay for one.
    kFresh,   // Its values have drifted, or have all been replaced.
  };

  Family() = default;
  Family(const Family&) = delete;
  ~Family() { retire_dictionary(); }

  // It is blank until one has been trained. Null only if none can be made.
  Dictionary* dictionary();
  bool is_trained() const { return dictionary_ != nullptr && !dictionary_->is_blank(); }

  // A family whose values have not been shrinking rests, and then only a few of them are tried.
  bool skips_next_value(UnixMs now) { return rest_.is_on(now) && ++skipped_ % kValuesPerProbe != 0; }
  // Call with each plain value that is tried.
  void note_attempt(size_t plain_size, size_t encoded_size, UnixMs now);

  Wish wish(UnixMs now) const { return is_training || retry_.is_on(now) ? Wish::kNone : wish_; }
  // The size of dictionary that would save the most, its own memory included.
  size_t best_dictionary_bytes() const;
  // Whether a value that is compressed already has anything to teach the wished-for dictionary.
  bool can_learn_from(const Sizes& value) const { return wish_ != Wish::kFresh || has_drifted(value); }
  // Whether it has had a training. One that gave it no dictionary counts only until the family has doubled.
  bool has_been_tried() const { return has_been_tried_; }

  // A first dictionary is better if values shrink more with it. A later one must also pay.
  bool is_improved_by(const Training& training) const;
  // Whether the values that it holds now would save more than the trained dictionary takes.
  bool pays_for(const Training& training) const;
  bool might_pay_for_dictionary() const;

  // These end a wish: with a dictionary, after a training that gave none, or before any training.
  bool adopt(Training training, UnixMs now);
  void do_without(const Sizes& sampled, UnixMs now);
  void put_off(UnixMs now);

  // Call now and then. Lets go of a dictionary that has no values, and returns whether the family is in use.
  bool tend(UnixMs now);

  bool is_training = false;

 private:
  static constexpr uint32_t kValuesPerProbe = 32;

  size_t compressed_plain_bytes() const;
  bool has_drifted(const Sizes& values) const;
  void consider_first_wish();
  void judge_window(UnixMs now);
  void end_wish(double expected_share);
  void retire_dictionary();

  std::shared_ptr<Dictionary> dictionary_;
  std::vector<std::weak_ptr<Dictionary>> retired_;
  Wish wish_ = Wish::kNone;
  bool has_been_tried_ = false;
  size_t plain_bytes_when_tried_ = 0;
  size_t dictionary_bytes_tried_ = 0;
  double expected_share_ = 1;
  size_t bytes_since_training_ = 0;
  Sizes window_;
  size_t values_in_window_ = 0;
  UnixMs last_attempt_at_ = 0;
  Backoff rest_;
  uint32_t skipped_ = 0;
  Backoff retry_;
};

}  // namespace rk::compression
