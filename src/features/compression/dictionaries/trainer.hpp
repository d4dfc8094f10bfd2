// Gets families the dictionaries that they wish for:
//
//   a wish --> sampling --- the sample is full, or has enough and ---> training, on --> adopted if it is
//                 |         no more is coming                         a helper thread   better, else dropped
//                 +-- too little is coming --> put off
//
// A few first dictionaries are under way at a time, and one later one, which bounds the samples' memory.
#pragma once

#include <future>
#include <list>

#include "features/compression/dictionaries/family.hpp"
#include "features/compression/settings.hpp"
#include "redkite/base/worker.hpp"

namespace rk::compression {

class Trainer {
 public:
  struct Stats {
    uint64_t adopted = 0;
    uint64_t dropped = 0;  // Failed, or no better.
  };

  explicit Trainer(const CompressionSettings& settings) : settings_(settings) {}

  // Whether a sample has room for this key's value. It starts one if the family has a wish.
  bool wants(const std::shared_ptr<Family>& family, uint64_t key_hash, UnixMs now);
  // Takes a copy of a value that it has just said it wants.
  void take(const std::shared_ptr<Family>& family, uint64_t key_hash, std::string_view value,
            size_t encoded_size, UnixMs now);

  // Hands finished dictionaries to their families, and gives up on samples that have stopped growing. Returns
  // whether any training has ended.
  bool tend(UnixMs now);
  // Whether a family that has never had the chance is about to get a dictionary.
  bool owes_first_dictionary() const;
  bool is_idle() const { return jobs_.empty(); }
  bool is_training() const { return std::ranges::any_of(jobs_, &Job::is_training); }
  void wait_for_training(std::chrono::microseconds longest);

  Stats stats;

 private:
  struct Job {
    bool is_training() const { return training.valid(); }

    std::weak_ptr<Family> family;  // A flush may end it at any time.
    bool is_first;
    std::unique_ptr<Sample> sample;
    UnixMs grew_at;
    uint64_t grew_at_offer = 0;
    std::future<Training> training;
  };

  Job* job_for(const std::shared_ptr<Family>& family, UnixMs now);
  bool has_stalled(const Job& job, UnixMs now) const;
  void start_training(Job& job, Family& family);
  void finish_training(Job& job, Family& family, UnixMs now);

  const CompressionSettings& settings_;
  uint64_t offers_ = 0;
  std::list<Job> jobs_;
  Worker worker_;  // Last, so that it has finished before the samples go.
};

}  // namespace rk::compression
