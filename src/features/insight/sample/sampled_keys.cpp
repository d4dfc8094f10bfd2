#include "features/insight/sample/sampled_keys.hpp"

#include <algorithm>
#include <bit>

#include "redkite/base/check.hpp"

namespace rk::insight {

std::optional<SampledKeys::Number> SampledKeys::find(int db, uint64_t hash) const {
  if (index_.empty()) return std::nullopt;
  for (size_t place = home_of(hash); index_[place] != kNoKey; place = after(place)) {
    const SampledKey& key = keys_[index_[place]];
    if (key.hash == hash && key.db == db) return index_[place];
  }
  return std::nullopt;
}

SampledKeys::Number SampledKeys::add(int db, uint64_t hash) {
  RK_CHECK(size() < kCapacity);
  auto number = static_cast<Number>(keys_.size());
  if (free_.empty()) {
    keys_.emplace_back();
  } else {
    number = free_.back();
    free_.pop_back();
  }
  keys_[number] = {.hash = hash, .db = db};
  if (2 * keys_.size() > index_.size()) {
    rebuild_index();
  } else {
    link(number);
  }
  return number;
}

void SampledKeys::for_each(FunctionRef<void(Number)> visit) const {
  for (size_t number = 0; number < keys_.size(); ++number) {
    if (keys_[number].db != SampledKey::kNoDatabase) visit(static_cast<Number>(number));
  }
}

void SampledKeys::remove_if(FunctionRef<bool(Number)> test) {
  for_each([&](Number number) {
    if (!test(number)) return;
    keys_[number] = {};
    free_.push_back(number);
  });
  rebuild_index();
}

void SampledKeys::link(Number number) {
  size_t place = home_of(keys_[number].hash);
  while (index_[place] != kNoKey) place = after(place);
  index_[place] = number;
}

void SampledKeys::rebuild_index() {
  index_.assign(std::bit_ceil(2 * keys_.size()), kNoKey);
  for_each([this](Number number) { link(number); });
}

}  // namespace rk::insight
