// The words of all the text fields of one index.
#pragma once

#include <array>

#include "features/search/index/document_reader.hpp"
#include "features/search/index/term_dictionary.hpp"
#include "features/search/text/synonyms.hpp"

namespace rk::search {

// The terms under which a word is also found: "+run" for those that have this stem, and "~id" for a group of
// synonyms.
inline constexpr char kStemMark = '+';
inline constexpr char kSynonymMark = '~';

// What one occurrence adds to a term's frequency, by text field.
using FieldWeights = std::array<uint32_t, Definition::kMostTextFields>;

class TextIndex {
 public:
  struct Measures {
    uint32_t length = 0;
    uint32_t highest_frequency = 0;
  };

  // Both must outlive it.
  TextIndex(const Definition& definition, const Synonyms& synonyms);
  // Call after the definition has gained fields.
  void weigh_fields();

  const TermDictionary& words() const { return words_; }
  const TermDictionary& expansions() const { return expansions_; }
  const FieldWeights& word_weights() const { return word_weights_; }
  const FieldWeights& stem_weights() const { return stem_weights_; }

  // Either may have no fields. The old values are those that the document was last given, or more.
  Measures update(DocId doc, const DocumentValues& old_values, const DocumentValues& new_values);

  // Calls `visit` with each expansion of a word in a text field. The view dies with the visit.
  void for_each_expansion(std::string_view word, const Field& field, Language language,
                          FunctionRef<void(std::string_view)> visit) const;

  bool release_some() { return words_.release_some() && expansions_.release_some(); }

 private:
  struct Terms {
    TermBatch words;
    TermBatch expansions;
  };

  Measures collect(const DocumentValues& values, Terms& terms) const;

  const Definition& definition_;
  const Synonyms& synonyms_;
  FieldWeights word_weights_{};
  FieldWeights stem_weights_{};
  TermDictionary words_;
  TermDictionary expansions_;
};

}  // namespace rk::search
