// The formulas that rank documents. A matcher adds up the scores of its parts, and these give each part's
// share. Their constants and the order of their arithmetic decide the last digits of replies, which equal
// Redis's.
#pragma once

#include <string>
#include <vector>

#include "features/search/index/index.hpp"
#include "features/search/query/options.hpp"

namespace rk::search {

// For EXPLAINSCORE.
struct Explanation {
  std::string text;
  std::vector<Explanation> parts;
};
// Where a part of a score describes itself. It is usually null.
using Explanations = std::vector<Explanation>*;

// How a clause that has no term counts.
enum class Presence : uint8_t {
  kUnscored,  // A negation, a vector clause or a missing field, for example.
  kRange,     // Of numbers or places.
  kWildcard,  // The query `*`.
};

class Scoring {
 public:
  struct Term {
    std::string_view text;
    double weight;
    double rarity;
    uint32_t frequency;
  };

  Scoring(const Index& index, const QueryOptions& options);

  // The inverse document frequency of a term that this many documents have.
  double rarity_of(size_t document_count) const;
  // Whether a union takes its best part instead of their sum, and whether the distance between words counts.
  bool takes_best_part() const { return scorer_ == Scorer::kDismax; }
  bool uses_distance() const { return scorer_ >= Scorer::kBm25Legacy && scorer_ <= Scorer::kTfidfByLength; }

  // The rest are about this document.
  void turn_to(DocId doc) {
    doc_ = doc;
    document_ = &index_.documents()[doc];
  }
  double of_term(const Term& term, Explanations why) const {
    if (!is_bm25() || why != nullptr) return of_term_slowly(term, why);
    return bm25(term);
  }
  double of_presence(Presence presence, double weight, Explanations why) const;
  // `parts` is null if `why` is.
  double of_group(double weight, double sum, Explanations parts, Explanations why) const {
    if (why != nullptr) explain_group(weight, sum, std::move(*parts), *why);
    return weight * sum;
  }
  // `why` has what explains the sum, and gets the whole explanation in its place.
  double of_document(double sum, uint32_t distance, Explanations why) const {
    if (scorer_ != Scorer::kBm25Standard || why != nullptr) return of_document_slowly(sum, distance, why);
    return sum * document_->score;
  }

 private:
  static constexpr float kSaturation = 1.2F;    // k1
  static constexpr float kLengthShare = 0.75F;  // b

  bool is_bm25() const { return scorer_ <= Scorer::kBm25Tanh; }
  double bm25(const Term& term) const {
    const double length_share = average_length_ > 0
                                    ? kLengthShare * static_cast<float>(document_->length) / average_length_
                                    : kLengthShare;
    const double frequency = term.frequency;
    return term.weight * term.rarity * frequency * (kSaturation + 1) /
           (frequency + kSaturation * (1 - kLengthShare + length_share));
  }
  double of_term_slowly(const Term& term, Explanations why) const;
  double of_document_slowly(double sum, uint32_t distance, Explanations why) const;
  double tfidf_of_document(double sum, uint32_t distance, Explanations why) const;
  double hamming_of_document(Explanations why) const;
  void explain_group(double weight, double sum, std::vector<Explanation> parts,
                     std::vector<Explanation>& why) const;

  const Index& index_;
  const QueryOptions& options_;
  Scorer scorer_;
  double average_length_;
  DocId doc_ = kNoDoc;
  const Document* document_ = nullptr;
};

}  // namespace rk::search
