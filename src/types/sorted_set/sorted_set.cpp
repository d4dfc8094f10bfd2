#include "types/sorted_set/sorted_set.hpp"

#include <algorithm>
#include <cmath>

#include "redkite/base/hash.hpp"
#include "types/sorted_set/packed_scores.hpp"
#include "types/sorted_set/score_index.hpp"

namespace rk {
namespace {

Packing packing_for(std::string_view name) {
  return name.size() <= kLongestNarrowText ? Packing::kNarrow : Packing::kWide;
}

// Whether a set stays packed, given all that it would hold.
bool fits_packed(Packing packing, size_t count, size_t bytes) {
  return packing == Packing::kWide ? fits_wide(count, bytes) : count <= PackedScores::kMostElements;
}

}  // namespace

std::string_view SortedSet::encoding() const {
  return boxed() || PackedScores(bytes()).packing() == Packing::kWide ? "skiplist" : "listpack";
}

void SortedSet::check_invariants() const {
  if (boxed()) return box<ScoreIndex>().check_invariants();
  PackedScores(bytes()).check_invariants();
}

size_t SortedSet::size() const { return boxed() ? box<ScoreIndex>().size() : PackedScores(bytes()).size(); }

std::optional<double> SortedSet::score_of(std::string_view name) const {
  if (boxed()) {
    const Member* member = box<ScoreIndex>().table().find(name, hash_of(name));
    return member != nullptr ? std::optional(rk::score_of(member)) : std::nullopt;
  }
  const auto found = PackedScores(bytes()).find(name);
  return found ? std::optional(found->score) : std::nullopt;
}

Subset SortedSet::scores_of(std::span<const std::string_view> names, double* scores) const {
  Subset present;
  if (boxed()) {
    Member* found[Subset::kCapacity];
    present = box<ScoreIndex>().table().find_each(names, found);
    for (const size_t i : present) scores[i] = rk::score_of(found[i]);
    return present;
  }
  const PackedScores packed(bytes());
  for (size_t i = 0; i < names.size(); ++i) {
    const auto found = packed.find(names[i]);
    if (found) scores[i] = found->score;
    present.add_if(found.has_value(), i);
  }
  return present;
}

std::optional<Ranked> SortedSet::rank_of(std::string_view name) const {
  if (!boxed()) return PackedScores(bytes()).find(name);
  const auto& index = box<ScoreIndex>();
  const Member* member = index.table().find(name, hash_of(name));
  if (member == nullptr) return std::nullopt;
  return Ranked{index.tree().rank_of(member), rk::score_of(member)};
}

size_t SortedSet::count_before(const Cut& cut) const {
  return boxed() ? box<ScoreIndex>().tree().count_before(cut) : PackedScores(bytes()).count_before(cut);
}

void SortedSet::count_below_each(std::span<const double> ascending, size_t* counts) const {
  if (boxed()) return box<ScoreIndex>().tree().count_below_each(ascending, counts);
  PackedScores(bytes()).count_below_each(ascending, counts);
}

void SortedSet::visit(Ranks ranks, Order order, FunctionRef<void(Scored)> visitor) const {
  if (boxed()) return box<ScoreIndex>().tree().visit(ranks, order, visitor);
  PackedScores(bytes()).visit(ranks, order, visitor);
}

void SortedSet::for_each(FunctionRef<void(const Element&)> visitor) const {
  visit({0, size()}, Order::kAscending, [visitor](Scored element) {
    visitor({element.name, bytes_of_score(element.score)});
  });
}

uint64_t SortedSet::scan(uint64_t cursor, size_t count, FunctionRef<void(Scored)> visitor) const {
  if (boxed()) {
    return box<ScoreIndex>().table().scan(cursor, count,
                                          [visitor](Member& member) { visitor(scored(&member)); });
  }
  visit({0, size()}, Order::kAscending, visitor);
  return 0;
}

void SortedSet::update(std::string_view name,
                       FunctionRef<std::optional<double>(std::optional<double>)> decide) {
  if (boxed()) {
    const uint64_t hash = hash_of(name);
    const Member* member = box<ScoreIndex>().table().find(name, hash);
    const auto old_score = member != nullptr ? std::optional(rk::score_of(member)) : std::nullopt;
    const auto score = decide(old_score);
    if (!score || score == old_score) return;
    auto& index = change_box<ScoreIndex>();
    return member != nullptr ? index.rescore(member, hash, *score) : index.insert({name, *score}, hash);
  }
  const PackedScores packed(bytes());
  const auto found = packed.find(name);
  const auto score = decide(found ? std::optional(found->score) : std::nullopt);
  if (!score || (found && *score == found->score)) return;
  if (found) return put_packed({name, *score}, packed.packing(), {found->rank, found->rank + 1});
  const Packing packing = std::max(packed.packing(), packing_for(name));
  if (!fits_packed(packing, packed.size() + 1, bytes().size() + name.size()))
    return unpack().insert({name, *score}, hash_of(name));
  if (packing != packed.packing() && exists()) widen();
  put_packed({name, *score}, packing, {});
}

void SortedSet::widen() {
  const size_t old_size = bytes().size();
  PackedScores::widen({resize(old_size + size()), old_size});
  count_more_changes(-1);  // The content is the same.
}

// Adds an element in place of the `replaced` ones, resizing the entry once.
void SortedSet::put_packed(Scored element, Packing packing, Ranks replaced) {
  const PackedScore packed(element, packing);
  if (!exists())
    return PackedScores::write(resize(PackedScores::kCountBytes + packed.footprint()), {&packed, 1}, packing);
  size_t used = bytes().size();
  char* data = change_bytes();
  if (!replaced.empty()) used = PackedScores::erase({data, used}, replaced);
  data = refit(used + packed.footprint());
  const size_t rank = PackedScores({data, used}).count_before(Cut(Cut::kBefore, element));
  PackedScores::insert({data, used}, rank, packed);
}

ScoreIndex& SortedSet::unpack() {
  auto index = std::make_unique<ScoreIndex>();
  index->start_load(size() + 1);
  visit({0, size()}, Order::kAscending, [&index](Scored element) { index->load_element(element); });
  index->finish_load();
  return become(std::move(index));
}

bool SortedSet::erase(std::string_view name) {
  if (boxed()) {
    const uint64_t hash = hash_of(name);
    const Member* member = box<ScoreIndex>().table().find(name, hash);
    if (member != nullptr) change_box<ScoreIndex>().erase(member, hash);
    return member != nullptr;
  }
  const auto found = PackedScores(bytes()).find(name);
  if (found) erase(Ranks{found->rank, found->rank + 1});
  return found.has_value();
}

void SortedSet::erase(Ranks ranks) {
  RK_CHECK(ranks.begin <= ranks.end && (ranks.empty() || ranks.end <= size()));
  if (ranks.empty()) return;
  if (ranks.size() == size()) {
    // A large set is then freed in slices.
    PackedScores::write(overwrite(PackedScores::kCountBytes, deadline()), {}, Packing::kNarrow);
  } else if (boxed()) {
    auto& index = change_box<ScoreIndex>();
    for (size_t i = 0; i < ranks.size(); ++i) index.erase_at(ranks.begin);
  } else {
    refit(PackedScores::erase({change_bytes(), bytes().size()}, ranks));
  }
  count_more_changes(ranks.size() - 1);
}

SortedSet::Loader::Loader(size_t expected) : expected_(expected) {}
SortedSet::Loader::~Loader() = default;

void SortedSet::Loader::add(std::string_view name, double score) {
  if (std::isnan(score)) valid_ = false;
  packing_ = std::max(packing_, packing_for(name));
  if (index_ == nullptr &&
      fits_packed(packing_, std::max(expected_, pending_.size() + 1), names_.size() + name.size())) {
    pending_.reserve(expected_);
    pending_.push_back({names_.size(), name.size(), score});
    names_ += name;
    return;
  }
  if (index_ == nullptr) {
    index_ = std::make_unique<ScoreIndex>();
    index_->start_load(std::max(expected_, pending_.size() + 1));
    for (const Scored element : pending_elements()) valid_ &= index_->load_element(element);
  }
  valid_ &= index_->load_element({name, score});
}

std::vector<Scored> SortedSet::Loader::pending_elements() const {
  std::vector<Scored> elements;
  elements.reserve(pending_.size());
  for (const auto [offset, size, score] : pending_)
    elements.push_back({{names_.data() + offset, size}, score});
  return elements;
}

bool SortedSet::Loader::finish(SortedSet& target) {
  if (!valid_) return false;
  if (index_ != nullptr) {
    index_->finish_load();
    target.overwrite(sizeof(void*), kNever);
    target.become(std::move(index_));
    return true;
  }
  std::vector<Scored> elements = pending_elements();
  if (PackedScores::names_repeat(elements)) return false;
  if (!std::is_sorted(elements.begin(), elements.end())) std::sort(elements.begin(), elements.end());
  std::vector<PackedScore> packed;
  packed.reserve(elements.size());
  for (const Scored element : elements) packed.emplace_back(element, packing_);
  size_t size = PackedScores::kCountBytes;
  for (const PackedScore& element : packed) size += element.footprint();
  PackedScores::write(target.overwrite(size, kNever), packed, packing_);
  return true;
}

}  // namespace rk
