#include "features/search/results/excerpts.hpp"

#include <algorithm>

#include "features/search/arguments.hpp"
#include "features/search/text/tokenizer.hpp"

namespace rk::search {
namespace {

// Each is copied once for every match, so they must be short.
constexpr size_t kLongestMarkup = 256;

struct WrittenWord {
  size_t start;
  size_t end;
  bool is_match;
};

// From one word up to another.
struct Fragment {
  size_t first;
  size_t end;
  size_t match_count = 0;
};

bool applies_to(const Field& field, const auto& option) {
  return option && (option->fields.empty() || std::ranges::count(option->fields, field.name) > 0);
}

std::vector<WrittenWord> find_words(const Index& index, const Field& field, std::string_view text,
                                    Language language, std::span<const std::string> terms) {
  std::vector<WrittenWord> words;
  for (Tokenizer each(text, language, index.definition().stop_words()); each.next();) {
    bool is_match = false;
    const auto try_term = [&](std::string_view term) {
      is_match |= std::binary_search(terms.begin(), terms.end(), term);
    };
    try_term(each.word());
    index.text().for_each_expansion(each.word(), field, language, try_term);
    const size_t start = each.written().data() - text.data();
    words.push_back({start, start + each.written().size(), is_match});
  }
  return words;
}

// Those with the most matches, in the order of the text.
std::vector<Fragment> choose_fragments(std::span<const WrittenWord> words, const Summarizing& summarizing) {
  const size_t length = summarizing.words_per_fragment;
  std::vector<Fragment> fragments;
  for (size_t place = 0; place < words.size(); ++place) {
    if (!words[place].is_match) continue;
    if (fragments.empty() || place >= fragments.back().first + length) fragments.push_back({place, place});
    fragments.back().end = place + 1;
    ++fragments.back().match_count;
  }
  std::ranges::stable_sort(fragments, std::greater(), &Fragment::match_count);
  fragments.resize(std::min(fragments.size(), summarizing.most_fragments));
  std::ranges::sort(fragments, {}, &Fragment::first);

  // Each grows equally on both sides, but not into its neighbours.
  size_t free_from = 0;
  for (size_t number = 0; number < fragments.size(); ++number) {
    Fragment& fragment = fragments[number];
    const size_t free_to = number + 1 < fragments.size() ? fragments[number + 1].first : words.size();
    fragment.first -= std::min((length - (fragment.end - fragment.first)) / 2, fragment.first - free_from);
    free_from = fragment.end = std::min(fragment.first + length, free_to);
  }
  return fragments;
}

// `words` are those that lie in `text` from `start` up to `end`.
void append_marked(std::string& out, std::string_view text, size_t start, size_t end,
                   std::span<const WrittenWord> words, const Highlighting& marks) {
  for (const WrittenWord& word : words) {
    if (!word.is_match) continue;
    out.append(text.substr(start, word.start - start)).append(marks.open);
    out.append(text.substr(word.start, word.end - word.start)).append(marks.close);
    start = word.end;
  }
  out += text.substr(start, end - start);
}

}  // namespace

// [FIELDS count field ...] [TAGS open close]
Result<Highlighting> Highlighting::parse(Args& args) {
  static constexpr Error kMalformed{"SEARCH_PARSE_ARGS Bad arguments for HIGHLIGHT"};
  Highlighting highlighting;
  if (args.take("FIELDS")) {
    Result<Argv> fields = take_list_for("FIELDS", args);
    if (!fields.ok()) return kMalformed;
    highlighting.fields = *fields;
  }
  if (!args.take("TAGS")) return highlighting;
  if (args.remaining() < 2) return kMalformed;
  highlighting.open = args.next();
  highlighting.close = args.next();
  if (highlighting.open.size() > kLongestMarkup || highlighting.close.size() > kLongestMarkup)
    return kMalformed;
  return highlighting;
}

// [FIELDS count field ...] [FRAGS count] [LEN words] [SEPARATOR text]
Result<Summarizing> Summarizing::parse(Args& args) {
  static constexpr Error kMalformed{"SEARCH_PARSE_ARGS Bad arguments for SUMMARIZE"};
  const auto parse_all = [&args]() -> Result<Summarizing> {
    Summarizing summarizing;
    if (args.take("FIELDS")) summarizing.fields = RK_TRY(take_list_for("FIELDS", args));
    while (true) {
      if (args.take("FRAGS")) {
        summarizing.most_fragments = RK_TRY(take_integer_for("FRAGS", args, 0, INT32_MAX));
      } else if (args.take("LEN")) {
        summarizing.words_per_fragment =
            std::max<int64_t>(RK_TRY(take_integer_for("LEN", args, 0, INT32_MAX)), 1);
      } else if (args.take("SEPARATOR")) {
        summarizing.separator = RK_TRY(take_word_for("SEPARATOR", args));
      } else {
        return summarizing;
      }
    }
  };
  Result<Summarizing> summarizing = parse_all();
  if (!summarizing.ok() || summarizing->separator.size() > kLongestMarkup) return kMalformed;
  return summarizing;
}

std::optional<std::string> make_excerpt(const Index& index, const Field& field, std::string_view text,
                                        Language language, std::span<const std::string> terms,
                                        const std::optional<Highlighting>& highlighting,
                                        const std::optional<Summarizing>& summarizing) {
  const bool highlights = applies_to(field, highlighting);
  const bool summarizes = applies_to(field, summarizing);
  if (!field.is_indexed_text() || (!highlights && !summarizes)) return std::nullopt;
  const Highlighting marks = highlights ? *highlighting : Highlighting{.open = "", .close = ""};
  const std::vector<WrittenWord> words = find_words(index, field, text, language, terms);
  std::string excerpt;
  if (!summarizes) {
    append_marked(excerpt, text, 0, text.size(), words, marks);
    return excerpt;
  }
  const std::vector<Fragment> fragments = choose_fragments(words, *summarizing);
  for (const Fragment& fragment : fragments) {
    append_marked(excerpt, text, words[fragment.first].start, words[fragment.end - 1].end,
                  std::span(words).subspan(fragment.first, fragment.end - fragment.first), marks);
    excerpt += summarizing->separator;
  }
  if (!fragments.empty()) return excerpt;
  // With no match to show, the start of the text stands in.
  const size_t count = std::max<size_t>(summarizing->most_fragments, 1) * summarizing->words_per_fragment;
  return std::string(count < words.size() ? text.substr(0, words[count - 1].end) : text);
}

}  // namespace rk::search
