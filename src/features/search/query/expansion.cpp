#include "features/search/query/expansion.hpp"

#include "features/search/text/folding.hpp"

namespace rk::search {
namespace {

// `*` stands for any letters and `?` for one. A backslash makes the next letter plain.
class WordPattern {
 public:
  explicit WordPattern(std::string_view text) {
    bool is_at_start = true;
    while (!text.empty()) {
      const bool is_escaped = text.size() > 1 && text[0] == '\\';
      const std::string_view before = text = text.substr(is_escaped ? 1 : 0);
      char32_t letter = take_letter(text);
      if (!is_escaped && letter == '*') letter = kAnyLetters;
      if (!is_escaped && letter == '?') letter = kAnyLetter;
      letters_ += letter;
      is_at_start &= letter < kAnyLetter;
      if (is_at_start) start_ += before.substr(0, before.size() - text.size());
    }
  }

  // What every match begins with.
  std::string_view start() const { return start_; }

  bool matches(std::string_view word, TimeLimit& limit) const {
    // After a mismatch, only the latest star need take one more letter.
    size_t after_star = std::u32string::npos;
    std::string_view after_star_letters;
    size_t at = 0;
    while (!word.empty() && !limit.is_over()) {
      if (at < letters_.size() && letters_[at] == kAnyLetters) {
        after_star = ++at;
        after_star_letters = word;
      } else if (const char32_t letter = take_letter(word);
                 at < letters_.size() && (letters_[at] == letter || letters_[at] == kAnyLetter)) {
        ++at;
      } else if (after_star == std::u32string::npos) {
        return false;
      } else {
        take_letter(after_star_letters);
        word = after_star_letters;
        at = after_star;
      }
    }
    return word.empty() && letters_.find_first_not_of(kAnyLetters, at) == std::u32string::npos;
  }

 private:
  static constexpr char32_t kAnyLetter = 0xFFFFFFF0;
  static constexpr char32_t kAnyLetters = 0xFFFFFFF1;

  std::u32string letters_;
  std::string start_;
};

}  // namespace

Expansions expand_word(const Index& index, const Node& word, const QueryOptions& options) {
  if (word.is_verbatim || !options.expands_words || word.text.empty()) return {};
  Expansions expansions{.stemmed_fields = word.text_fields};
  // As in Redis, NOSTEM keeps a stem out of a field only if the query names fields. If all of those are
  // NOSTEM, synonyms are left out too.
  if (!word.text_fields.all()) {
    for (const Field& field : index.definition().fields) {
      if (field.is_indexed_text() && !field.is_stemmed) expansions.stemmed_fields.reset(field.text_number);
    }
  }
  if (expansions.stemmed_fields.none()) return {};
  for (const std::string& group : index.synonyms().groups_of(word.text))
    expansions.terms.push_back({kSynonymMark + group, Expansion::Kind::kSynonyms});
  const std::string stem(stem_of(word.text, options.language.value_or(index.definition().language)));
  expansions.terms.push_back({kStemMark + stem, Expansion::Kind::kStem});
  if (stem != word.text) expansions.terms.push_back({stem, Expansion::Kind::kWord});
  return expansions;
}

void visit_matching_terms(const TermDictionary& terms, const Node& node, const QueryOptions& options,
                          TimeLimit& limit, TermDictionary::Visitor visit) {
  const auto visit_if = [&](std::string_view start, FunctionRef<bool(std::string_view)> test) {
    terms.visit_with_prefix(start, [&](std::string_view term, const PostingList& postings) {
      return !limit.is_over() && (!test(term) || visit(term, postings));
    });
  };
  const std::string& text = node.text;
  if (node.kind == Node::Kind::kFuzzy) return terms.visit_near(text, node.most_edits, limit, visit);
  if (node.kind == Node::Kind::kPattern) {
    const WordPattern pattern(text);
    return visit_if(pattern.start(), [&](std::string_view term) { return pattern.matches(term, limit); });
  }
  if (text.size() < options.shortest_prefix) return;
  if (node.kind == Node::Kind::kPrefix) return terms.visit_with_prefix(text, visit);
  if (node.kind == Node::Kind::kSuffix)
    return visit_if("", [&](std::string_view term) { return term.ends_with(text); });
  visit_if("", [&](std::string_view term) { return term.find(text) != std::string_view::npos; });
}

}  // namespace rk::search
