#include "features/search/results/ranking.hpp"

#include <algorithm>
#include <cmath>

#include "features/search/arguments.hpp"

namespace rk::search {
namespace {

// Keeps the first `count` of what it is offered, without holding more than twice that many.
template <class Item, class IsBefore>
class FirstOf {
 public:
  FirstOf(size_t count, IsBefore is_before) : count_(count), is_before_(is_before) {}

  void offer(const Item& item) {
    if (has_bar_ && !is_before_(item, items_[count_ - 1])) return;
    items_.push_back(item);
    if (items_.size() >= 2 * count_ + kLeastBatch) trim();
  }

  std::vector<Item> take_sorted() {
    if (items_.size() > count_) trim();
    std::sort(items_.begin(), items_.end(), is_before_);
    return std::move(items_);
  }

 private:
  static constexpr size_t kLeastBatch = 16;

  void trim() {
    std::nth_element(items_.begin(), items_.begin() + count_ - 1, items_.end(), is_before_);
    items_.resize(count_);
    has_bar_ = true;
  }

  size_t count_;  // Not zero.
  IsBefore is_before_;
  std::vector<Item> items_;
  bool has_bar_ = false;  // Then nothing that comes after `items_[count_ - 1]` can be kept.
};

std::vector<Ranked> first_by_score(const DocumentTable& documents, std::span<const Hit> hits, size_t count) {
  const auto is_before = [&documents](const Hit& a, const Hit& b) {
    return a.score != b.score ? a.score > b.score : documents.age(a.doc) < documents.age(b.doc);
  };
  FirstOf<Hit, decltype(is_before)> first(count, is_before);
  // Absurd weights can make a score that is no number, and has no place in an order.
  for (const Hit& hit : hits) first.offer({hit.doc, std::isnan(hit.score) ? 0 : hit.score});
  std::vector<Ranked> ranked;
  for (const Hit& hit : first.take_sorted()) ranked.push_back({hit});
  return ranked;
}

std::vector<Ranked> first_by_key(const DocumentTable& documents, std::span<const Hit> hits, size_t count,
                                 bool is_descending, auto key_of) {
  const auto is_before = [&](const Ranked& a, const Ranked& b) {
    if (a.sort_key.is_number() && b.sort_key.is_number() &&
        std::islessgreater(a.sort_key.number(), b.sort_key.number()))
      return (a.sort_key.number() < b.sort_key.number()) != is_descending;
    const bool lacks_a = a.sort_key.plain().is_missing_or_null();
    const bool lacks_b = b.sort_key.plain().is_missing_or_null();
    if (lacks_a != lacks_b) return lacks_b;
    const int order = lacks_a ? 0 : expression::order(a.sort_key.plain(), b.sort_key.plain());
    if (order != 0) return is_descending ? order > 0 : order < 0;
    const uint64_t age_a = documents.age(a.hit.doc);
    const uint64_t age_b = documents.age(b.hit.doc);
    return is_descending ? age_a > age_b : age_a < age_b;
  };
  FirstOf<Ranked, decltype(is_before)> first(count, is_before);
  // Values such as times tend to rise with the DocId, and the work is least when the best come first.
  for (size_t place = 0; place < hits.size(); ++place) {
    const Hit& hit = hits[is_descending ? hits.size() - 1 - place : place];
    const std::optional<expression::Value> key = key_of(hit.doc);
    if (!key) break;
    first.offer({hit, *key});
  }
  return first.take_sorted();
}

Result<std::vector<Ranked>> first_of_all(const Index& index, const SearchRequest& request,
                                         const Matches& matches, JsonForm form, expression::Arena& arena,
                                         TimeLimit& limit) {
  using Key = std::optional<expression::Value>;
  const size_t count = request.page.offset + request.page.count;
  const std::span<const Hit> hits = count == 0 ? std::span<const Hit>() : matches.hits;
  if (!request.sort_by) return first_by_score(index.documents(), hits, count);
  const auto sort = [&](auto key_of) {
    return first_by_key(index.documents(), hits, count, request.is_descending, key_of);
  };
  if (const Distances* distances = matches.find_distances(*request.sort_by))
    return sort([&](DocId doc) -> Key { return distances->value_of(doc); });
  const Field* field = index.definition().find_field(*request.sort_by);
  if (field == nullptr) return unknown_sort_property(*request.sort_by);
  if (field->has_column()) return sort([&](DocId doc) -> Key { return index.sortable_value(*field, doc); });

  // Reading a key takes as long as this many steps. Once time is over, a page is still filled.
  constexpr size_t kStepsPerKey = 16;
  const Selector selector(index.definition(), field->name);
  expression::Arena scratch;
  size_t read_count = 0;
  return sort([&](DocId doc) -> Key {
    if (limit.is_over(kStepsPerKey) && ++read_count > std::min(count, TimeLimit::kStepsPerReading))
      return std::nullopt;
    scratch.clear();
    return index.stored(doc).value_of(selector, form, scratch).plain().kept_in(arena);
  });
}

}  // namespace

Result<std::vector<Ranked>> rank_page(const Index& index, const SearchRequest& request,
                                      const Matches& matches, JsonForm form, expression::Arena& arena,
                                      TimeLimit& limit) {
  std::vector<Ranked> ranked = RK_TRY(first_of_all(index, request, matches, form, arena, limit));
  ranked.erase(ranked.begin(), ranked.begin() + std::min(request.page.offset, ranked.size()));
  return ranked;
}

}  // namespace rk::search
