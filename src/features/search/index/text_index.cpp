#include "features/search/index/text_index.hpp"

#include <algorithm>

#include "features/search/text/tokenizer.hpp"

namespace rk::search {
namespace {

// These are Redis's defaults, and decide what is found and how it scores.
constexpr size_t kShortestStemmedWord = 4;
constexpr float kWeightOfAStem = 0.2F;
constexpr uint32_t kDistanceBetweenValues = 100;

uint32_t whole_weight(float weight) {
  constexpr float kHeaviest = 1 << 20;
  return weight >= 1 ? static_cast<uint32_t>(std::min(weight, kHeaviest)) : 1;
}

uint32_t saturated_sum(uint32_t a, uint32_t b) { return a + std::min(b, UINT32_MAX - a); }

}  // namespace

TextIndex::TextIndex(const Definition& definition, const Synonyms& synonyms)
    : definition_(definition), synonyms_(synonyms) {
  weigh_fields();
}

void TextIndex::weigh_fields() {
  for (const Field& field : definition_.fields) {
    if (!field.is_indexed_text()) continue;
    const auto weight = static_cast<float>(field.weight);
    word_weights_[field.text_number] = whole_weight(weight);
    stem_weights_[field.text_number] = whole_weight(weight * kWeightOfAStem);
  }
}

void TextIndex::for_each_expansion(std::string_view word, const Field& field, Language language,
                                   FunctionRef<void(std::string_view)> visit) const {
  for (const std::string& group : synonyms_.groups_of(word)) visit(kSynonymMark + group);
  if (!field.is_stemmed || word.size() < kShortestStemmedWord) return;
  const std::string_view stem = stem_of(word, language);
  if (!same_bytes(stem, word)) visit(std::string(1, kStemMark).append(stem));
}

TextIndex::Measures TextIndex::collect(const DocumentValues& values, Terms& terms) const {
  Measures measures;
  Occurrence here;
  const auto add = [&](TermBatch& batch, std::string_view text, const FieldWeights& weights) {
    TermBatch::Term& term = batch.add(text);
    term.add(here);
    term.frequency = saturated_sum(term.frequency, weights[here.text_field]);
    measures.highest_frequency = std::max(measures.highest_frequency, term.frequency);
  };
  const auto add_word = [&](std::string_view word, const Field& field) {
    here = {saturated_sum(here.position, 1), field.text_number};
    measures.length = saturated_sum(measures.length, word_weights_[field.text_number]);
    add(terms.words, word, word_weights_);
    for_each_expansion(word, field, values.language, [&](std::string_view expansion) {
      add(terms.expansions, expansion, expansion[0] == kStemMark ? stem_weights_ : word_weights_);
    });
  };
  for (size_t number = 0; number < values.fields.size(); ++number) {
    const Field& field = definition_.fields[number];
    if (!field.is_indexed_text()) continue;
    for (size_t value = 0; value < values.fields[number].ends.size(); ++value) {
      const std::string_view text = values.fields[number].text(value);
      if (value > 0) here.position = saturated_sum(here.position, kDistanceBetweenValues - 1);
      if (text.empty() && field.indexes_empty) add_word("", field);
      for (Tokenizer words(text, values.language, definition_.stop_words()); words.next();)
        add_word(words.word(), field);
    }
  }
  return measures;
}

TextIndex::Measures TextIndex::update(DocId doc, const DocumentValues& old_values,
                                      const DocumentValues& new_values) {
  // Kept between calls only to spare allocations.
  static Terms old_terms;
  static Terms new_terms;
  collect(old_values, old_terms);
  const Measures measures = collect(new_values, new_terms);
  words_.update(doc, old_terms.words, new_terms.words);
  expansions_.update(doc, old_terms.expansions, new_terms.expansions);
  for (Terms* terms : {&old_terms, &new_terms}) {
    terms->words.clear();
    terms->expansions.clear();
  }
  return measures;
}

}  // namespace rk::search
