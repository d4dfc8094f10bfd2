#include "features/search/match/groups.hpp"

#include <algorithm>
#include <utility>

namespace rk::search {
namespace {

// What intersections and unions do with those of their parts that have matched.
class GroupMatcher : public Matcher {
 public:
  GroupMatcher(Matchers parts, double weight) : parts_(std::move(parts)), weight_(weight) {}

  void add_positions(Positions& positions) final {
    for_each_matched([&](Matcher& part) { part.add_positions(positions); });
  }

  void add_terms(std::vector<std::string>& terms) final {
    for_each_matched([&](Matcher& part) { part.add_terms(terms); });
  }

  uint32_t distance() override {
    uint32_t count = 0;
    for_each_matched([&](Matcher&) { ++count; });
    if (count < 2) return 1;
    const uint32_t spread = spread_of(positions_by_part());
    return spread > 0 ? spread : count - 1;
  }

 protected:
  virtual void for_each_matched(FunctionRef<void(Matcher&)> visit) = 0;

  // Of the parts that have any.
  std::span<const Positions> positions_by_part() {
    size_t count = 0;
    for_each_matched([&](Matcher& part) {
      if (count == positions_.size()) positions_.emplace_back();
      Positions& positions = positions_[count];
      positions.clear();
      part.add_positions(positions);
      if (!std::ranges::is_sorted(positions)) std::ranges::sort(positions);
      if (!positions.empty()) ++count;
    });
    return {positions_.data(), count};
  }

  Matchers parts_;
  double weight_;

 private:
  std::vector<Positions> positions_;
};

// The rarest part leads, and the others are asked about what it finds.
class Intersection final : public GroupMatcher {
 public:
  Intersection(Matchers parts, Proximity proximity, double weight, TimeLimit& limit)
      : GroupMatcher(std::move(parts), weight), proximity_(proximity), limit_(limit) {
    const auto estimate_of = [](const auto& part) { return part->estimate(); };
    if (!proximity.is_in_order) std::ranges::stable_sort(parts_, {}, estimate_of);
    for (const auto& part : parts_) by_rarity_.push_back(part.get());
    if (proximity.is_in_order) std::ranges::stable_sort(by_rarity_, {}, estimate_of);
    estimate_ = by_rarity_[0]->estimate();
  }

  size_t estimate() const override { return estimate_; }

  DocId seek(DocId target) override {
    DocId doc = by_rarity_[0]->seek(target);
    while (doc != kNoDoc && !others_match(doc))
      doc = limit_.is_over(parts_.size()) ? kNoDoc : by_rarity_[0]->seek(doc + 1);
    return doc;
  }

  bool matches(DocId doc) override { return by_rarity_[0]->matches(doc) && others_match(doc); }

  double score(const Scoring& scoring, Explanations why) override {
    std::vector<Explanation> reasons;
    const Explanations parts_why = why != nullptr ? &reasons : nullptr;
    double sum = 0;
    for (const auto& part : parts_) sum += part->score(scoring, parts_why);
    return scoring.of_group(weight_, sum, parts_why, why);
  }

 private:
  bool others_match(DocId doc) {
    for (size_t part = 1; part < by_rarity_.size(); ++part) {
      if (!by_rarity_[part]->matches(doc)) return false;
    }
    if (!proximity_.is_required()) return true;
    const std::span<const Positions> positions = positions_by_part();
    size_t steps = 0;
    for (const Positions& part : positions) steps += part.size();
    return !limit_.is_over(steps) && are_close(positions, proximity_);
  }

  void for_each_matched(FunctionRef<void(Matcher&)> visit) override {
    for (const auto& part : parts_) visit(*part);
  }

  Proximity proximity_;
  TimeLimit& limit_;
  std::vector<Matcher*> by_rarity_;
  size_t estimate_;
};

class Union final : public GroupMatcher {
 public:
  // Each step looks at every part, so a wider union is made of narrower ones.
  static constexpr size_t kMostParts = 16;

  Union(Matchers parts, Counted counted, double weight)
      : GroupMatcher(std::move(parts), weight), counted_(counted) {
    RK_CHECK(parts_.size() <= kMostParts);
    for (const auto& part : parts_) estimate_ += part->estimate();
  }

  size_t estimate() const override { return estimate_; }

  DocId seek(DocId target) override {
    current_ = kNoDoc;
    for (size_t part = 0; part < parts_.size(); ++part) {
      if (next_[part] < target || !has_started_) next_[part] = parts_[part]->seek(target);
      current_ = std::min(current_, next_[part]);
    }
    has_started_ = true;
    return current_;
  }

  double score(const Scoring& scoring, Explanations why) override {
    std::vector<Explanation> reasons;
    const Explanations parts_why = why != nullptr ? &reasons : nullptr;
    double total = 0;
    for (size_t part = 0; part < parts_.size(); ++part) {
      if (next_[part] != current_) continue;
      const double score = parts_[part]->score(scoring, parts_why);
      total = scoring.takes_best_part() ? std::max(total, score) : total + score;
      if (counted_ == Counted::kFirstPart) break;
    }
    return scoring.of_group(weight_, total, parts_why, why);
  }

  uint32_t distance() override { return counted_ == Counted::kFirstPart ? 1 : GroupMatcher::distance(); }

 private:
  void for_each_matched(FunctionRef<void(Matcher&)> visit) override {
    for (size_t part = 0; part < parts_.size(); ++part) {
      if (next_[part] == current_) visit(*parts_[part]);
    }
  }

  Counted counted_;
  size_t estimate_ = 0;
  std::array<DocId, kMostParts> next_{};  // What each part last found.
  DocId current_ = kNoDoc;
  bool has_started_ = false;
};

class Negation final : public Matcher {
 public:
  Negation(std::unique_ptr<Matcher> part, const DocumentTable& documents, TimeLimit& limit)
      : part_(std::move(part)), documents_(documents), limit_(limit) {}

  size_t estimate() const override { return documents_.size(); }

  DocId seek(DocId target) override {
    DocId doc = documents_.next(target);
    while (doc != kNoDoc && !matches(doc)) doc = limit_.is_over() ? kNoDoc : documents_.next(doc + 1);
    return doc;
  }

  bool matches(DocId doc) override { return !part_->matches(doc); }

  double score(const Scoring& scoring, Explanations why) override {
    return scoring.of_presence(Presence::kUnscored, 1, why);
  }

 private:
  std::unique_ptr<Matcher> part_;
  const DocumentTable& documents_;
  TimeLimit& limit_;
};

class Option final : public Matcher {
 public:
  Option(std::unique_ptr<Matcher> part, const DocumentTable& documents, double weight)
      : part_(std::move(part)), documents_(documents), weight_(weight) {}

  size_t estimate() const override { return documents_.size(); }
  DocId seek(DocId target) override { return current_ = documents_.next(target); }

  double score(const Scoring& scoring, Explanations why) override {
    return has_part() ? weight_ * part_->score(scoring, why)
                      : scoring.of_presence(Presence::kUnscored, 1, why);
  }

  void add_positions(Positions& positions) override {
    if (has_part()) part_->add_positions(positions);
  }

  void add_terms(std::vector<std::string>& terms) override {
    if (has_part()) part_->add_terms(terms);
  }

  uint32_t distance() override { return has_part() ? part_->distance() : 1; }

 private:
  bool has_part() { return part_->matches(current_); }

  std::unique_ptr<Matcher> part_;
  const DocumentTable& documents_;
  double weight_;
  DocId current_ = kNoDoc;
};

}  // namespace

std::unique_ptr<Matcher> match_all(Matchers parts, Proximity proximity, double weight, TimeLimit& limit) {
  return std::make_unique<Intersection>(std::move(parts), proximity, weight, limit);
}

std::unique_ptr<Matcher> match_any(Matchers parts, Counted counted, double weight) {
  if (parts.size() <= Union::kMostParts) return std::make_unique<Union>(std::move(parts), counted, weight);
  Matchers groups;
  for (auto first = parts.begin(); first != parts.end();) {
    const auto end = first + std::min<ptrdiff_t>(Union::kMostParts, parts.end() - first);
    groups.push_back(
        match_any(Matchers(std::make_move_iterator(first), std::make_move_iterator(end)), counted, 1));
    first = end;
  }
  return match_any(std::move(groups), counted, weight);
}

std::unique_ptr<Matcher> match_not(std::unique_ptr<Matcher> part, const DocumentTable& documents,
                                   TimeLimit& limit) {
  return std::make_unique<Negation>(std::move(part), documents, limit);
}

std::unique_ptr<Matcher> match_optional(std::unique_ptr<Matcher> part, const DocumentTable& documents,
                                        double weight) {
  return std::make_unique<Option>(std::move(part), documents, weight);
}

}  // namespace rk::search
