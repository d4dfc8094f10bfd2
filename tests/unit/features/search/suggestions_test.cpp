#include "features/search/suggestions/suggestions.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "conversation/conversation.hpp"
#include "features/search/suggestions/completion.hpp"
#include "features/search/text/folding.hpp"
#include "redkite/keyspace/keyspace.hpp"
#include "redkite/rdb/sliced_value.hpp"

namespace rk::test {
namespace {

using search::Typos;

// The fewest edits that turn the prefix into some start of the word.
int edits_to_a_start(const std::u32string& prefix, const std::u32string& word) {
  std::vector<int> row(word.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char32_t letter : prefix) {
    std::vector<int> next{row[0] + 1};
    for (size_t i = 0; i < word.size(); ++i) {
      next.push_back(std::min({next[i] + 1, row[i + 1] + 1, row[i] + (letter == word[i] ? 0 : 1)}));
    }
    row = next;
  }
  return *std::min_element(row.begin() + 1, row.end());
}

std::vector<std::string> plain_completions(const std::map<std::string, float>& scores,
                                           const std::string& prefix, Typos typos, size_t most) {
  std::vector<std::tuple<float, std::string, std::string>> ranked;
  for (const auto& [text, score] : scores) {
    const std::u32string letters = search::letters_of(search::folded(text));
    const int edits = edits_to_a_start(search::letters_of(search::folded(prefix)), letters);
    if (edits > (typos == Typos::kOne ? 1 : 0)) continue;
    const auto weighted =
        static_cast<float>((text == search::folded(prefix) ? 0x1p31 : score) * std::exp(-2 * edits));
    const double rank = weighted / std::sqrt(1 + std::abs(std::ssize(letters) - std::ssize(prefix)));
    ranked.emplace_back(-rank, search::folded(text), text);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> texts;
  for (size_t i = 0; i < std::min(most, ranked.size()); ++i) texts.push_back(std::get<2>(ranked[i]));
  return texts;
}

TEST(Completion, AgreesWithAPlainScanUnderRandomWrites) {
  std::minstd_rand random(1);
  const auto draw_text = [&] {
    constexpr std::string_view kLetters[] = {"a", "A", "b", "c", "é", "É", "\xff"};
    std::string text;
    for (size_t left = 1 + random() % 4; left > 0; --left) text += kLetters[random() % std::size(kLetters)];
    return text;
  };
  search::WordList words;
  std::map<std::string, float> scores;
  for (int round = 0; round < 60; ++round) {
    for (int i = 0; i < 15; ++i) {
      const std::string text = draw_text();
      if (random() % 4 == 0) {
        ASSERT_EQ(words.erase(text), scores.erase(text) == 1);
      } else {
        scores[text] = static_cast<float>(random() % 12) - 2;
        words.set({text, scores[text], random() % 2 == 0 ? "" : "payload"});
      }
    }
    ASSERT_EQ(words.size(), scores.size());
    const std::string prefix = draw_text();
    const size_t most = round % 3 == 0 ? 1000 : 4;
    for (const Typos typos : {Typos::kNone, Typos::kOne}) {
      std::vector<std::string> texts;
      for (const auto& [word, rank] : complete(words, prefix, typos, most)) texts.emplace_back(word->text());
      ASSERT_EQ(texts, plain_completions(scores, prefix, typos, most)) << prefix;
    }
  }
}

class SuggestionCommands : public Conversation {};

TEST_F(SuggestionCommands, OnlyChangesAreReplicated) {
  run("FT.SUGADD s word 1 PAYLOAD old");
  run("FT.SUGADD s word 2 INCR PAYLOAD new");
  EXPECT_EQ(run("FT.SUGGET s wor WITHPAYLOADS"), R"(["word", "new"])");
  run("FT.SUGADD s other 0");
  run("FT.SUGDEL s other");
  run("FT.SUGDEL s word");
  EXPECT_THAT(replicated(), ElementsAre("FT.SUGADD s word 1 PAYLOAD old",
                                        "FT.SUGADD s word 2 INCR PAYLOAD new", "FT.SUGDEL s word"));
  EXPECT_EQ(run("EXISTS s"), "0");
  EXPECT_THAT(events(), ElementsAre("del s"));
}

TEST_F(SuggestionCommands, ACopyAndARestoredDumpAreIndependent) {
  run("FT.SUGADD s Word 1.5 PAYLOAD mine");
  run("FT.SUGADD s work 1");
  const std::string reply = run("FT.SUGGET s wo WITHSCORES WITHPAYLOADS");
  const std::string dump = run("DUMP s");
  EXPECT_EQ(run_words({"RESTORE", "restored", "0", dump.substr(1, dump.size() - 2)}), "+OK");
  EXPECT_EQ(run("COPY s copy"), "1");
  run("FT.SUGADD s work 9");
  run("FT.SUGDEL s Word");
  EXPECT_EQ(run("FT.SUGGET restored wo WITHSCORES WITHPAYLOADS"), reply);
  EXPECT_EQ(run("FT.SUGGET copy wo WITHSCORES WITHPAYLOADS"), reply);
}

TEST_F(SuggestionCommands, ASnapshotInSlicesSavesTheMomentAtWhichItBegan) {
  Owned<search::Suggestions> value;
  for (int i = 0; i < 300; ++i) value->set({std::to_string(i), 1, std::string(1000, 'p')});
  const ValueType& type = engine.keyspace.types.of(*value->entry());
  rdb::Output whole(0);
  type.save(whole, rdb::kModuleValue, *value->entry());

  rdb::Output sliced(0);
  const auto slices = type.slice(rdb::kModuleValue, *value->entry());
  int count = 0;
  for (; slices->write_some(sliced); ++count) {
    value->erase(std::to_string(99 - count));
    value->set({std::to_string(89 - count), 2, "changed"});
  }
  EXPECT_GT(count, 2);
  EXPECT_TRUE(sliced.buffer.view() == whole.buffer.view());
}

}  // namespace
}  // namespace rk::test
