#include "pubsub/key_readers.hpp"

#include <algorithm>
#include <utility>

#include "redkite/base/random.hpp"
#include "redkite/types/garbage.hpp"

namespace rk {
namespace {

struct ForgottenKeys final : Garbage {
  bool release_some() override {
    constexpr int kKeysPerSlice = 512;
    for (int i = 0; i < kKeysPerSlice && !keys.empty(); ++i) keys.erase(keys.begin());
    return keys.empty();
  }

  StringMap<KeyReaders::Ids> keys;
};

}  // namespace

void KeyReaders::add(std::string_view key, uint64_t id) {
  auto found = ids_by_key_.find(key);
  if (found == ids_by_key_.end()) found = ids_by_key_.emplace(key, Ids()).first;
  Ids& ids = found->second;
  const auto place = std::ranges::lower_bound(ids, id);
  if (place != ids.end() && *place == id) return;
  ids.insert(place, id);
  ++read_count_;
}

KeyReaders::Ids KeyReaders::take(std::string_view key) {
  const auto found = ids_by_key_.empty() ? ids_by_key_.end() : ids_by_key_.find(key);
  if (found == ids_by_key_.end()) return {};
  Ids ids = std::move(found->second);
  ids_by_key_.erase(found);
  read_count_ -= ids.size();
  // random_key would search a sparse table for long.
  constexpr size_t kMostBucketsPerKey = 64;
  if (ids_by_key_.bucket_count() > kMostBucketsPerKey * (key_count() + 1)) ids_by_key_.rehash(0);
  return ids;
}

std::string KeyReaders::random_key() const {
  for (;;) {
    const size_t bucket = random_below(ids_by_key_.bucket_count());
    if (ids_by_key_.bucket_size(bucket) > 0) return ids_by_key_.begin(bucket)->first;
  }
}

void KeyReaders::clear() {
  if (ids_by_key_.empty()) return;
  auto forgotten = std::make_unique<ForgottenKeys>();
  forgotten->keys.swap(ids_by_key_);
  garbage::add(std::move(forgotten), 0);
  read_count_ = 0;
}

}  // namespace rk
