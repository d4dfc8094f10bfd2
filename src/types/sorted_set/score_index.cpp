#include "types/sorted_set/score_index.hpp"

#include <algorithm>

#include "redkite/base/hash.hpp"

namespace rk {

std::unique_ptr<Box> ScoreIndex::clone() const {
  auto copy = std::make_unique<ScoreIndex>();
  copy->start_load(size());
  tree_.visit({0, size()}, Order::kAscending, [&copy](Scored element) { copy->load_element(element); });
  copy->finish_load();
  return copy;
}

const Member* ScoreIndex::add_member(Scored element, uint64_t hash) {
  return members_.insert({element.name, bytes_of_score(element.score)}, hash);
}

void ScoreIndex::rescore(const Member* member, uint64_t hash, double score) {
  tree_.erase_at(tree_.rank_of(member));
  tree_.insert(members_.update(member, hash, bytes_of_score(score)));
}

void ScoreIndex::erase(const Member* member, uint64_t hash) {
  members_.erase(tree_.erase_at(tree_.rank_of(member)), hash);
}

void ScoreIndex::erase_at(size_t rank) {
  const Member* member = tree_.erase_at(rank);
  members_.erase(member, hash_of(member->key()));
}

void ScoreIndex::start_load(size_t expected) {
  members_.reserve(expected);
  loading_.reserve(expected);
}

bool ScoreIndex::load_element(Scored element) {
  const uint64_t hash = hash_of(element.name);
  if (table().find(element.name, hash) != nullptr) return false;
  loading_.push_back({element.score, add_member(element, hash)});
  return true;
}

void ScoreIndex::finish_load() {
  const auto less = [](const RankTree::Keyed& a, const RankTree::Keyed& b) {
    return a.score != b.score ? a.score < b.score : a.member->key() < b.member->key();
  };
  auto members = std::exchange(loading_, {});
  // Redis saves its sets in descending order.
  if (std::is_sorted(members.rbegin(), members.rend(), less)) {
    std::ranges::reverse(members);
  } else if (!std::ranges::is_sorted(members, less)) {
    std::ranges::sort(members, less);
  }
  tree_.build(members);
}

void ScoreIndex::compact(Relocator& relocator) {
  members_.compact(relocator, [this](const Member* from, const Member* to) { tree_.replace(from, to); });
  tree_.compact(relocator);
}

void ScoreIndex::check_invariants() const {
  table().check_invariants();
  tree_.check_invariants();
  RK_CHECK(tree_.size() == members_.size());
  tree_.visit({0, size()}, Order::kAscending, [this](Scored element) {
    const Member* member = table().find(element.name, hash_of(element.name));
    RK_CHECK(member != nullptr && member->key().data() == element.name.data());
  });
}

}  // namespace rk
