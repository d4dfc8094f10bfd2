// The parts of an index, each against a plain model.

#include <map>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "conversation/conversation.hpp"
#include "features/search/index/column.hpp"
#include "features/search/index/term_dictionary.hpp"
#include "features/search/text/folding.hpp"
#include "features/search/text/tokenizer.hpp"
#include "features/search/time_limit.hpp"

namespace rk::test {
namespace {

TEST(PostingList, FollowsAMapThroughGrowthAndDecay) {
  std::mt19937 random(1);
  search::PostingList list;
  std::map<search::DocId, std::string> model;
  for (int step = 0; step < 12000; ++step) {
    const search::DocId doc = random() % 1500 * (random() % 8 == 0 ? 100'003 : 1);
    const bool grows = step % 6000 < 2500;
    if (random() % 10 < (grows ? 8 : 0)) {
      model[doc] = std::string(random() % 100 == 0 ? 300 : random() % 5, static_cast<char>(step));
      list.set(doc, model[doc]);
    } else {
      const auto present = model.lower_bound(doc);
      const search::DocId erased = present == model.end() || grows ? doc : present->first;
      model.erase(erased);
      list.erase(erased);
    }
    ASSERT_EQ(list.size(), model.size());
    if (step % 100 != 0) continue;
    list.check_invariants();
    search::PostingList::Reader reader(list);
    for (search::DocId target = 0;; target += 1 + random() % 40) {
      const auto expected = model.lower_bound(target);
      target = reader.seek(target);
      ASSERT_EQ(target, expected == model.end() ? search::kNoDoc : expected->first);
      if (target == search::kNoDoc) break;
      ASSERT_EQ(reader.detail(), expected->second);
    }
  }
}

TEST(Column, FindsTheNextValueAndFreesEmptyPages) {
  search::Column<int> column;
  for (const search::DocId doc : {0, 63, 64, 700, 100'000}) column.change(doc) = static_cast<int>(doc);
  std::vector<int> values;
  for (search::DocId doc = column.next(0); doc != search::kNoDoc; doc = column.next(doc + 1))
    values.push_back(column[doc]);
  EXPECT_THAT(values, ElementsAre(0, 63, 64, 700, 100'000));

  const size_t bytes = column.memory_bytes();
  column.erase(700);
  EXPECT_EQ(column.next(65), 100'000);
  EXPECT_LT(column.memory_bytes(), bytes);
}

int plain_edit_distance(const std::u32string& a, const std::u32string& b) {
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char32_t letter : a) {
    int diagonal = row[0]++;
    for (size_t at = 1; at <= b.size(); ++at) {
      const int edits = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (letter == b[at - 1] ? 0 : 1)});
      diagonal = std::exchange(row[at], edits);
    }
  }
  return row.back();
}

TEST(TermDictionary, FindsJustTheTermsWithinSomeEdits) {
  std::mt19937 random(2);
  const auto random_word = [&] {
    std::string word;
    for (size_t left = random() % 7; left > 0; --left)
      word += std::array{"a", "b", "é", "è", "\xFF"}[random() % 5];
    return word;
  };
  search::TermBatch batch;
  for (int count = 0; count < 600; ++count) batch.add(random_word());
  search::TermDictionary terms;
  terms.update(0, {}, batch);
  terms.check_invariants();

  const FakeClock clock;
  search::TimeLimit limit(clock, 0);
  for (int round = 0; round < 60; ++round) {
    const std::string word = random_word();
    const int most_edits = 1 + round % 3;
    std::vector<std::string_view> expected;
    std::vector<std::string_view> found;
    terms.visit_with_prefix("", [&](std::string_view term, const search::PostingList&) {
      if (plain_edit_distance(search::letters_of(word), search::letters_of(term)) <= most_edits)
        expected.push_back(term);
      return true;
    });
    terms.visit_near(word, most_edits, limit, [&](std::string_view term, const search::PostingList&) {
      found.push_back(term);
      return true;
    });
    EXPECT_EQ(found, expected) << word;
  }
  terms.update(0, batch, {});
  EXPECT_EQ(terms.term_count() + terms.posting_count() + terms.posting_bytes(), 0);
}

std::vector<std::string> words_in(std::string_view text,
                                  search::Language language = search::Language::kEnglish) {
  std::vector<std::string> words;
  for (search::Tokenizer each(text, language, search::StopWords::english()); each.next();)
    words.emplace_back(each.word());
  return words;
}

TEST(Tokenizer, SplitsFoldsAndUnescapes) {
  EXPECT_THAT(words_in("The Red-Kite's  ÉCOLE_1"), ElementsAre("red", "kite", "s", "école_1"));
  EXPECT_THAT(words_in("one\r\ntwo\tthree"), ElementsAre("one", "two", "three"));
  EXPECT_THAT(words_in(R"(x\-y p\\q end\)"), ElementsAre("x-y", "p\\q", "end"));
  EXPECT_THAT(words_in("b\xFF\xC3"), ElementsAre("b\xFF\xC3"));
  EXPECT_THAT(words_in("红鸢kite飞", search::Language::kChinese), ElementsAre("红", "鸢", "kite", "飞"));
}

}  // namespace
}  // namespace rk::test
