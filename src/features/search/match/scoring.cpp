#include "features/search/match/scoring.hpp"

#include <bit>
#include <cmath>

namespace rk::search {
namespace {

template <class... Values>
void explain(Explanations why, fmt::format_string<Values...> format, Values&&... values) {
  if (why != nullptr) why->push_back({fmt::format(format, std::forward<Values>(values)...)});
}

// Puts a line above what is there.
template <class... Values>
void conclude(Explanations why, fmt::format_string<Values...> format, Values&&... values) {
  if (why != nullptr) *why = {{fmt::format(format, std::forward<Values>(values)...), std::move(*why)}};
}

}  // namespace

Scoring::Scoring(const Index& index, const QueryOptions& options)
    : index_(index), options_(options), scorer_(options.scorer), average_length_(index.average_length()) {}

double Scoring::rarity_of(size_t document_count) const {
  const auto all = static_cast<double>(index_.documents().size());
  const auto having = static_cast<double>(document_count);
  if (is_bm25()) return std::log(1 + (all - having + 0.5) / (having + 0.5));
  return std::logb(1 + (all + 1) / having);
}

double Scoring::of_term_slowly(const Term& term, Explanations why) const {
  const double frequency = term.frequency;
  if (is_bm25()) {
    explain(
        why,
        "{0}: ({1:.2f} = Weight {2:.2f} * IDF {3:.2f} * (F {4:.2f} * (k1 1.2 + 1)) / (F {4:.2f} + k1 1.2 * "
        "(1 - b 0.75 + b 0.75 * Doc Len {5} / Average Doc Len {6:.2f})))",
        term.text, bm25(term), term.weight, term.rarity, frequency, document_->length, average_length_);
    return bm25(term);
  }
  if (scorer_ == Scorer::kBm25Legacy) {
    const double score =
        term.weight * term.rarity * frequency / (frequency + kSaturation * (0.5 + 0.5 * average_length_));
    explain(why,
            "({0:.2f} = Weight {1:.2f} * IDF {2:.2f} * F {3} / (F {3} + k1 1.2 * (1 - b 0.5 + b 0.5 * "
            "Average Len "
            "{4:.2f})))",
            score, term.weight, term.rarity, term.frequency, average_length_);
    return score;
  }
  if (scorer_ == Scorer::kDismax) {
    explain(why, "DISMAX {:.2f} = Weight {:.2f} * Frequency {}", term.weight * frequency, term.weight,
            term.frequency);
    return term.weight * frequency;
  }
  const double score = term.weight * frequency * term.rarity;
  explain(why, "(TFIDF {:.2f} = Weight {:.2f} * TF {} * IDF {:.2f})", score, term.weight, term.frequency,
          term.rarity);
  return score;
}

double Scoring::of_presence(Presence presence, double weight, Explanations why) const {
  const uint32_t frequency = presence == Presence::kUnscored ? 0 : 1;
  if (is_bm25() && presence != Presence::kWildcard) {
    explain(why, "Irrelevant token -> score is 0");
    return 0;
  }
  if (scorer_ != Scorer::kTfidf && scorer_ != Scorer::kTfidfByLength)
    return of_term({"*", weight, 1, frequency}, why);
  explain(why, "(TFIDF {:.2f} = Weight {:.2f} * Frequency {})", weight * frequency, weight, frequency);
  return weight * frequency;
}

void Scoring::explain_group(double weight, double sum, std::vector<Explanation> parts,
                            std::vector<Explanation>& why) const {
  if (scorer_ <= Scorer::kBm25Legacy) {
    explain(&why, "(Weight {:.2f} * children BM25 {:.2f})", weight, sum);
  } else if (scorer_ == Scorer::kDismax) {
    explain(&why, "{:.2f} = Weight {:.2f} * children DISMAX {:.2f}", weight * sum, weight, sum);
  } else {
    explain(&why, "(Weight {:.2f} * total children TFIDF {:.2f})", weight, sum);
  }
  why.back().parts = std::move(parts);
}

double Scoring::tfidf_of_document(double sum, uint32_t distance, Explanations why) const {
  const bool is_by_length = scorer_ == Scorer::kTfidfByLength;
  const uint32_t norm = is_by_length ? document_->length : document_->highest_frequency;
  if (norm == 0 || document_->score == 0) {
    if (why != nullptr) why->clear();
    const std::string_view zero = is_by_length ? "length" : "max frequency";
    explain(why, "Document {} is 0", document_->score == 0 ? "score" : zero);
    return 0;
  }
  conclude(why, "Final TFIDF : words TFIDF {:.2f} * document score {:.2f} / norm {} / slop {}", sum,
           document_->score, norm, distance);
  return document_->score * sum / norm / distance;
}

double Scoring::hamming_of_document(Explanations why) const {
  if (why != nullptr) why->clear();
  const std::string payload = index_.payload_of(doc_).value_or("");
  if (payload.empty() || payload.size() != options_.payload.size()) {
    explain(why, "Payloads provided to scorer vary in length");
    return 0;
  }
  size_t bits = 0;
  for (size_t at = 0; at < payload.size(); ++at)
    bits += std::popcount<uint8_t>(payload[at] ^ options_.payload[at]);
  const double score = 1 / static_cast<double>(bits + 1);
  explain(why, "String length is {}. Bit count is {}. Result is (1 / count + 1) = {:.2f}", payload.size(),
          bits, score);
  return score;
}

double Scoring::of_document_slowly(double sum, uint32_t distance, Explanations why) const {
  const double score = sum * document_->score;
  switch (scorer_) {
    case Scorer::kBm25Standard:
    case Scorer::kBm25Normalised:
    case Scorer::kBm25Tanh:
      conclude(why, "Final BM25 : words BM25 {:.2f} * document score {:.2f}", sum, document_->score);
      if (scorer_ != Scorer::kBm25Tanh) return score;
      conclude(why, "Final Normalized BM25 : tanh(stretch factor 1/{} * Final BM25 {:.2f})",
               options_.tanh_factor, score);
      return std::tanh(1 / static_cast<double>(options_.tanh_factor) * score);
    case Scorer::kBm25Legacy:
      conclude(why, "Final BM25 : words BM25 {:.2f} * document score {:.2f} / slop {}", sum, document_->score,
               distance);
      return score / distance;
    case Scorer::kTfidf:
    case Scorer::kTfidfByLength:
      return tfidf_of_document(sum, distance, why);
    case Scorer::kDismax:
      return sum;
    case Scorer::kDocumentScore:
      if (why != nullptr) why->clear();
      explain(why, "Document's score is {:.2f}", document_->score);
      return document_->score;
    case Scorer::kHamming:
      break;
  }
  return hamming_of_document(why);
}

}  // namespace rk::search
