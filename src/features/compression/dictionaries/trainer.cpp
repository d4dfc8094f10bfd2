#include "features/compression/dictionaries/trainer.hpp"

#include <thread>

#include "redkite/base/check.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk::compression {
namespace {

constexpr size_t kMostFirstJobs = 6;
constexpr size_t kMostLaterJobs = 1;

constexpr size_t kFirstSampleBytes = size_t{256} * 1024;
constexpr size_t kLargestSampleBytes = size_t{2} << 20;
constexpr size_t kSampleBytesPerDictionaryByte = 8;
constexpr size_t kStressSampleBytes = 2048;
constexpr size_t kStressDictionaryBytes = 512;

// A sample has stalled after so long, or after so many values of other families.
constexpr int64_t kStallMs = 2000;
constexpr uint64_t kStallOffers = 8192;

// Dictionaries that do not pay for themselves yet may take an eighth of the data, or this if it is more.
// Those that do pay are welcome beyond that, or else which family got one would depend on which came first.
constexpr size_t kBytesAlwaysAllowed = size_t{512} * 1024;
constexpr size_t kMostDictionaries = 512;

bool has_room_for(size_t dictionary_bytes, bool pays) {
  const Dictionary::Census census = Dictionary::census();
  const size_t allowed_bytes = std::max(kBytesAlwaysAllowed, memory::data_bytes() / 8);
  return census.trained < kMostDictionaries &&
         (pays || census.memory_bytes + dictionary_bytes <= allowed_bytes);
}

std::unique_ptr<Sample> make_sample(const Family& family, const CompressionSettings& settings) {
  if (*settings.stress) return Sample::make(kStressSampleBytes, kStressDictionaryBytes);
  const size_t wanted = family.best_dictionary_bytes() * kSampleBytesPerDictionaryByte;
  if (!family.is_trained()) return Sample::make(kFirstSampleBytes, Family::kSmallestDictionary);
  const size_t allowed = std::clamp(memory::data_bytes() / 10, kFirstSampleBytes, kLargestSampleBytes);
  const size_t dictionary_bytes = std::min(wanted, std::bit_floor(allowed)) / kSampleBytesPerDictionaryByte;
  return Sample::make(std::min(2 * wanted, allowed), dictionary_bytes);
}

}  // namespace

bool Trainer::wants(const std::shared_ptr<Family>& family, uint64_t key_hash, UnixMs now) {
  if (*settings_.stress ? family->is_training : family->wish(now) == Family::Wish::kNone) return false;
  ++offers_;
  const Job* job = job_for(family, now);
  return job != nullptr && (*settings_.stress || !job->sample->has_key(key_hash));
}

void Trainer::take(const std::shared_ptr<Family>& family, uint64_t key_hash, std::string_view value,
                   size_t encoded_size, UnixMs now) {
  Job* job = job_for(family, now);
  RK_CHECK(job != nullptr && !job->is_training());
  job->sample->add(key_hash, value, encoded_size);
  job->grew_at = now;
  job->grew_at_offer = offers_;
  if (job->sample->is_full()) start_training(*job, *family);
}

Trainer::Job* Trainer::job_for(const std::shared_ptr<Family>& family, UnixMs now) {
  const bool is_first = !family->is_trained();
  size_t rivals = 0;
  for (Job& job : jobs_) {
    if (job.family.lock() == family) return &job;
    if (job.is_first == is_first) ++rivals;
  }
  if (rivals >= (is_first ? kMostFirstJobs : kMostLaterJobs)) return nullptr;
  std::unique_ptr<Sample> sample =
      has_room_for(0, family->might_pay_for_dictionary()) ? make_sample(*family, settings_) : nullptr;
  if (sample == nullptr) {
    family->put_off(now);
    return nullptr;
  }
  return &jobs_.emplace_back(Job{.family = family,
                                 .is_first = is_first,
                                 .sample = std::move(sample),
                                 .grew_at = now,
                                 .grew_at_offer = offers_});
}

void Trainer::start_training(Job& job, Family& family) {
  family.is_training = true;
  const auto promise = std::make_shared<std::promise<Training>>();
  job.training = promise->get_future();
  worker_.post([promise, &sample = *job.sample, loop = std::this_thread::get_id()] {
    // A worker that cannot start its thread runs the job at once, and this one would hold up every client.
    if (std::this_thread::get_id() == loop) return promise->set_value({});
    promise->set_value(sample.train());
    heap::trim();
  });
}

bool Trainer::tend(UnixMs now) {
  bool any_ended = false;
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    const std::shared_ptr<Family> family = job->family.lock();
    bool is_over = false;
    if (job->is_training()) {
      is_over = job->training.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      if (is_over && family != nullptr) finish_training(*job, *family, now);
      any_ended |= is_over;
    } else if (family == nullptr) {
      is_over = true;
    } else if (has_stalled(*job, now)) {
      is_over = job->sample->size_bytes() < job->sample->capacity_bytes() / 2;
      if (is_over) {
        family->put_off(now);
      } else {
        start_training(*job, *family);
      }
    }
    job = is_over ? jobs_.erase(job) : std::next(job);
  }
  return any_ended;
}

bool Trainer::has_stalled(const Job& job, UnixMs now) const {
  return std::abs(now - job.grew_at) > kStallMs || offers_ - job.grew_at_offer > kStallOffers;
}

void Trainer::finish_training(Job& job, Family& family, UnixMs now) {
  family.is_training = false;
  Training training = job.training.get();
  const Sizes sampled = training.before;
  // Once compression is off, a dictionary would only take the room of keys.
  const bool is_wanted = *settings_.enabled && training.tables &&
                         has_room_for(training.tables->memory_bytes(), family.pays_for(training)) &&
                         (*settings_.stress || family.is_improved_by(training));
  if (is_wanted && family.adopt(std::move(training), now)) {
    ++stats.adopted;
  } else {
    family.do_without(sampled, now);
    ++stats.dropped;
  }
}

bool Trainer::owes_first_dictionary() const {
  return std::ranges::any_of(jobs_, [](const Job& job) {
    const std::shared_ptr<Family> family = job.family.lock();
    return job.is_training() && family != nullptr && !family->has_been_tried();
  });
}

void Trainer::wait_for_training(std::chrono::microseconds longest) {
  const auto job = std::ranges::find_if(jobs_, &Job::is_training);
  if (job != jobs_.end()) job->training.wait_for(longest);
}

}  // namespace rk::compression
