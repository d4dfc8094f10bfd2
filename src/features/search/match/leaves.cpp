#include "features/search/match/leaves.hpp"

#include <algorithm>

namespace rk::search {
namespace {

class TermMatcher final : public Matcher {
 public:
  TermMatcher(const TermClause& clause, TimeLimit& limit)
      : clause_(clause),
        text_(clause.text),
        reader_(clause.postings),
        is_restricted_(!clause.fields.all()),
        limit_(limit) {}

  size_t estimate() const override { return clause_.postings.size(); }

  DocId seek(DocId target) override {
    DocId doc = reader_.seek(target);
    while (is_restricted_ && doc != kNoDoc && !is_in_fields()) doc = reader_.seek(doc + 1);
    return doc;
  }

  bool matches(DocId doc) override { return reader_.seek(doc) == doc && (!is_restricted_ || is_in_fields()); }

  // As in Redis, the frequency counts occurrences in all fields.
  double score(const Scoring& scoring, Explanations why) override {
    uint32_t frequency = clause_.counts_occurrences ? 0 : 1;
    for (OccurrenceReader each = occurrences(); clause_.counts_occurrences && each.next();)
      frequency += (*clause_.field_weights)[each->text_field];
    return scoring.of_term({text_, clause_.weight, clause_.rarity, frequency}, why);
  }

  void add_positions(Positions& positions) override {
    for (OccurrenceReader each = occurrences(); each.next();) {
      if (clause_.fields[each->text_field]) positions.push_back(each->position);
    }
  }

  void add_terms(std::vector<std::string>& terms) override { terms.push_back(text_); }

 private:
  // A word may occur any number of times in a document. Once time is over, it seems to have no occurrences.
  OccurrenceReader occurrences() {
    constexpr size_t kMostUncharged = 16;
    const std::string_view detail = reader_.detail();
    return OccurrenceReader(detail.size() > kMostUncharged && limit_.is_over(detail.size()) ? "" : detail);
  }

  bool is_in_fields() {
    for (OccurrenceReader each = occurrences(); each.next();) {
      if (clause_.fields[each->text_field]) return true;
    }
    return false;
  }

  TermClause clause_;
  std::string text_;
  PostingList::Reader reader_;
  bool is_restricted_;
  TimeLimit& limit_;
};

// For clauses that either hold or do not.
class PresenceMatcher : public Matcher {
 public:
  PresenceMatcher(Presence presence, double weight) : presence_(presence), weight_(weight) {}

  double score(const Scoring& scoring, Explanations why) final {
    return scoring.of_presence(presence_, weight_, why);
  }

 private:
  Presence presence_;
  double weight_;
};

template <class Set>
class SetMatcher final : public PresenceMatcher {
 public:
  SetMatcher(const Set& docs, Presence presence, double weight)
      : PresenceMatcher(presence, weight), docs_(docs) {}

  size_t estimate() const override { return docs_.size(); }
  DocId seek(DocId target) override { return docs_.next(target); }
  bool matches(DocId doc) override { return docs_.contains(doc); }

 private:
  const Set& docs_;
};

class SortedDocs {
 public:
  explicit SortedDocs(std::vector<DocId> docs) : docs_(std::move(docs)) {}

  size_t size() const { return docs_.size(); }
  DocId seek(DocId target) {
    while (next_ < docs_.size() && docs_[next_] < target) ++next_;
    return next_ < docs_.size() ? docs_[next_] : kNoDoc;
  }

 private:
  std::vector<DocId> docs_;
  size_t next_ = 0;
};

class ListMatcher final : public PresenceMatcher {
 public:
  explicit ListMatcher(std::vector<DocId> docs)
      : PresenceMatcher(Presence::kUnscored, 0), docs_(std::move(docs)) {}

  size_t estimate() const override { return docs_.size(); }
  DocId seek(DocId target) override { return docs_.seek(target); }

 private:
  SortedDocs docs_;
};

// Sorts, and removes repeats. Many are quicker to sort by marking them in a bitmap.
void sort_docs(std::vector<DocId>& docs) {
  if (docs.empty()) return;
  const size_t word_count = std::ranges::max(docs) / 64 + 1;
  if (word_count > 16 * docs.size()) {
    std::ranges::sort(docs);
    docs.erase(std::unique(docs.begin(), docs.end()), docs.end());
    return;
  }
  std::vector<uint64_t> bitmap(word_count);
  for (const DocId doc : docs) bitmap[doc / 64] |= uint64_t{1} << doc % 64;
  docs.clear();
  for (size_t word = 0; word < word_count; ++word) {
    for (uint64_t bits = bitmap[word]; bits != 0; bits &= bits - 1)
      docs.push_back(word * 64 + std::countr_zero(bits));
  }
}

// The values that a Test accepts all lie in its spans. When another clause leads, this one only looks up the
// values of that one's documents. Otherwise it collects its own from the spans.
template <class Test>
class NumberMatcher final : public PresenceMatcher {
 public:
  NumberMatcher(const NumberIndex& numbers, Test test, double weight, TimeLimit& limit)
      : PresenceMatcher(Presence::kRange, weight), numbers_(numbers), test_(std::move(test)), limit_(limit) {
    for (const auto& [min, max] : test_.spans()) estimate_ += numbers.rough_count(min, max);
  }

  size_t estimate() const override { return std::min(estimate_, numbers_.firsts().size()); }

  DocId seek(DocId target) override {
    if (collected_) return collected_->seek(target);
    // A caller that wants only the first few of many matches is spared collecting them all.
    while (estimate_ > 8 * kMostWalked && walked_ < kMostWalked && numbers_.has_only_firsts()) {
      target = numbers_.firsts().next(target);
      ++walked_;
      if (target == kNoDoc || test_.contains(numbers_.firsts()[target])) return target;
      ++target;
    }
    collect();
    return collected_->seek(target);
  }

  bool matches(DocId doc) override {
    if (!numbers_.has_only_firsts()) return seek(doc) == doc;
    const double* value = numbers_.firsts().find(doc);
    return value != nullptr && test_.contains(*value);
  }

 private:
  static constexpr size_t kMostWalked = 1024;

  void collect() {
    std::vector<DocId> docs;
    for (const auto& [min, max] : test_.spans()) {
      numbers_.visit(min, max, [&](double value, DocId doc) {
        if (test_.contains(value)) docs.push_back(doc);
        return !limit_.is_over();
      });
    }
    sort_docs(docs);
    collected_.emplace(std::move(docs));
  }

  const NumberIndex& numbers_;
  Test test_;
  TimeLimit& limit_;
  size_t estimate_ = 0;
  size_t walked_ = 0;
  std::optional<SortedDocs> collected_;
};

struct RangeTest : NumberRange {
  std::array<geo::ScoreSpan, 1> spans() const { return {{{min, max}}}; }
};

class CircleTest {
 public:
  explicit CircleTest(const Circle& circle)
      : center_(circle.center),
        meters_(circle.radius * circle.meters_per_unit),
        cover_({.center = center_, .half_width_meters = meters_, .half_height_meters = meters_}) {}

  std::span<const geo::ScoreSpan> spans() const { return {cover_.cells.data(), cover_.size}; }
  bool contains(double geohash) const {
    const auto covers = [geohash](geo::ScoreSpan span) { return geohash >= span.min && geohash < span.max; };
    return std::ranges::any_of(spans(), covers) &&
           geo::meters_between(center_, geo::point_of(geohash)) <= meters_;
  }

 private:
  geo::Point center_;
  double meters_;
  geo::Cover cover_;
};

}  // namespace

std::unique_ptr<Matcher> match_term(const TermClause& clause, TimeLimit& limit) {
  return std::make_unique<TermMatcher>(clause, limit);
}

std::unique_ptr<Matcher> match_everything(const DocumentTable& documents, double weight) {
  return std::make_unique<SetMatcher<DocumentTable>>(documents, Presence::kWildcard, weight);
}

std::unique_ptr<Matcher> match_missing(const DocSet& docs) {
  return std::make_unique<SetMatcher<DocSet>>(docs, Presence::kUnscored, 0);
}

std::unique_ptr<Matcher> match_list(std::vector<DocId> docs) {
  return std::make_unique<ListMatcher>(std::move(docs));
}

std::unique_ptr<Matcher> match_range(const NumberIndex& numbers, NumberRange range, double weight,
                                     TimeLimit& limit) {
  return std::make_unique<NumberMatcher<RangeTest>>(numbers, RangeTest{range}, weight, limit);
}

std::unique_ptr<Matcher> match_circle(const NumberIndex& places, const Circle& circle, double weight,
                                      TimeLimit& limit) {
  if (!geo::can_be_indexed(circle.center)) return match_list({});
  return std::make_unique<NumberMatcher<CircleTest>>(places, CircleTest(circle), weight, limit);
}

}  // namespace rk::search
