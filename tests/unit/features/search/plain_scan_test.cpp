// Holds every kind of query against a plain scan of the keys, while random commands change them.

#include <random>
#include <set>

#include <fmt/ranges.h>

#include "conversation/conversation.hpp"
#include "features/search/catalog.hpp"
#include "redkite/base/text.hpp"

namespace rk::test {
namespace {

// Each field is short and simple, so that the scan needs none of the index's own code.
struct ScannedDocument {
  bool has(std::string_view field, auto test) const {
    const auto words = fields.find(field);
    return words != fields.end() && std::ranges::any_of(words->second, test);
  }
  bool has_word(auto test) const { return has("t", test) || has("u", test); }
  std::optional<int> number(std::string_view field) const {
    const auto words = fields.find(field);
    return words == fields.end() ? std::nullopt : std::optional(std::stoi(words->second[0]));
  }

  std::map<std::string, std::vector<std::string>, std::less<>> fields;
};

struct CheckedQuery {
  std::string text;
  std::function<bool(const ScannedDocument&)> matches;
};

class PlainScan : public Conversation, public ::testing::WithParamInterface<std::string> {
 protected:
  PlainScan() : Conversation("--enable-debug-command yes") {
    stop_recording();
    create("live");
  }

  bool is_json() const { return GetParam() == "JSON"; }
  int below(int bound) { return static_cast<int>(random_() % bound); }
  std::string any_of(std::string_view words) {
    const std::vector<std::string_view> all = split_at(words, " ");
    return std::string(all[below(static_cast<int>(all.size()))]);
  }
  std::string any_word() { return any_of("kite kites red reed green run runs running"); }
  std::string any_key() { return any_of("d: d: d: d: d: other:") + std::to_string(below(24)); }

  void create(std::string_view name) {
    const std::string line = fmt::format(
        "FT.CREATE {0} ON {1} PREFIX 1 d: SCHEMA {2}t AS t TEXT SORTABLE {2}u AS u TEXT WEIGHT 3 {2}g AS g "
        "TAG SEPARATOR , "
        "INDEXMISSING {2}n AS n NUMERIC {2}l AS l GEO {2}v AS v VECTOR FLAT 6 TYPE INT8 DIM 1 "
        "DISTANCE_METRIC L2",
        name, GetParam(), is_json() ? "$." : "");
    ASSERT_EQ(run(line), "+OK");
  }

  // A vector is one of the digits, whose byte is its element. Now and then a number is malformed.
  std::string set_field(const std::string& key) {
    const std::string field = any_of("t t u g n l v unindexed");
    std::string value = fmt::format("{} {} {}", any_word(), any_word(), any_word());
    if (field == "g") value = any_of("x xy x,y y,z z");
    if (field == "n") value = below(20) == 0 ? "true" : std::to_string(below(10));
    if (field == "l") value = fmt::format("{},0", below(5));
    if (field == "v") value = std::to_string(below(10));
    if (!is_json()) return fmt::format("HSET {} {} '{}'", key, field, value);
    if (field == "v") value = fmt::format("[{}]", int{value[0]});
    return fmt::format("JSON.MERGE {0} $ '{{\"{1}\":{3}{2}{3}}}'", key, field, value,
                       field == "n" || field == "v" ? "" : "\"");
  }

  void write() {
    const std::string key = any_key();
    const std::string field = any_of("t u g n l v");
    const int choice = below(100);
    if (choice < 64) {
      run(set_field(key));
    } else if (choice < 72) {
      run(fmt::format(is_json() ? fmt::runtime("JSON.DEL {} $.{}") : fmt::runtime("HDEL {} {}"), key, field));
    } else if (choice < 76) {
      run(fmt::format("PEXPIRE {} {}", key, 1 + below(30)));
      run(fmt::format("HPEXPIRE {} {} FIELDS 1 {}", any_key(), 1 + below(30), field));
    } else if (choice < 82) {
      run(fmt::format("{} {} {}", any_of("RENAME RENAMENX COPY"), key, any_key()));
    } else if (choice < 87) {
      run(any_of("DEL UNLINK PERSIST") + " " + key);
    } else if (choice < 90) {
      run(fmt::format(below(2) == 0 ? fmt::runtime("SET {} text PX 9") : fmt::runtime("MOVE {} 1"), key));
    } else if (choice < 94) {
      advance(below(10));
    } else if (choice < 99) {
      clock.elapsed_ns += below(10) * 1'000'000;  // Keys fall due, and no sweep runs.
    } else if (below(4) == 0) {
      run("SWAPDB 0 1");
      advance(10);
    }
  }

  // Field n makes the others moot if it is malformed.
  std::map<std::string, ScannedDocument> scan() {
    std::map<std::string, ScannedDocument> documents;
    for (int number = 0; number < 24; ++number) {
      const std::string key = fmt::format("d:{}", number);
      if (run("TYPE " + key) != (is_json() ? "+ReJSON-RL" : "+hash")) continue;
      ScannedDocument document;
      for (const std::string field : {"t", "u", "g", "n", "l", "v"}) {
        const std::string reply = run(is_json() ? fmt::format("JSON.GET {} $.{}", key, field)
                                                : fmt::format("HGET {} {}", key, field));
        const std::vector<std::string_view> words = split_at(reply, " ,[]\"\\");
        if (!words.empty() && words[0] != "nil") document.fields[field].assign(words.begin(), words.end());
      }
      if (is_json() && document.fields.contains("v"))
        document.fields["v"] = {std::to_string(*document.number("v") - '0')};
      if (!document.has("n", [](const std::string& text) { return text == "true"; }))
        documents[key] = document;
    }
    return documents;
  }

  CheckedQuery text_query() {
    const std::string word = any_word();
    const std::string other = any_word();
    const auto word_query = [](std::string text, auto test) -> CheckedQuery {
      return {std::move(text), [test](const ScannedDocument& document) { return document.has_word(test); }};
    };
    switch (below(8)) {
      case 0:
        return word_query(word.substr(0, 2) + "*",
                          [=](const std::string& each) { return each.starts_with(word.substr(0, 2)); });
      case 1:
        return word_query("*" + word.substr(1),
                          [=](const std::string& each) { return each.ends_with(word.substr(1)); });
      case 2:
        return word_query("*ee*", [](const std::string& each) { return each.find("ee") != each.npos; });
      case 3:
        return word_query("w'r?n*s'", [](const std::string& each) { return each == "runs"; });
      case 4:
        return word_query("%red%", [](const std::string& each) { return each == "red" || each == "reed"; });
      case 5:
        return {fmt::format("@u:\"{} {}\"", word, other), [=](const ScannedDocument& document) {
                  const auto words = document.fields.find("u");
                  if (words == document.fields.end()) return false;
                  return fmt::format(" {} ", fmt::join(words->second, " "))
                             .find(fmt::format(" {} {} ", word, other)) != word.npos;
                }};
      case 6:
        return {"@t:((red green)=>{$slop: 0})", [](const ScannedDocument& document) {
                  const auto words = document.fields.find("t");
                  if (words == document.fields.end()) return false;
                  const std::set first_two{words->second[0], words->second[1]};
                  const std::set last_two{words->second[1], words->second[2]};
                  const std::set<std::string> wanted{"red", "green"};
                  return first_two == wanted || last_two == wanted;
                }};
      default:
        // Among these words, those with one stem have the same first three letters.
        return word_query(word,
                          [=](const std::string& each) { return each.substr(0, 3) == word.substr(0, 3); });
    }
  }

  CheckedQuery field_query() {
    const int low = below(10);
    const int high = low + below(4);
    const std::string tag = any_of("x y z xy");
    const auto between = [](std::string text, const std::string& field, int min, int max) -> CheckedQuery {
      return {std::move(text), [=](const ScannedDocument& document) {
                return document.number(field) >= min && document.number(field) <= max;
              }};
    };
    switch (below(5)) {
      case 0:
        return {fmt::format("@g:{{{} | absent}}", tag), [=](const ScannedDocument& document) {
                  return document.has("g", [&](const std::string& each) { return each == tag; });
                }};
      case 1:
        return {"ismissing(@g)",
                [](const ScannedDocument& document) { return !document.fields.contains("g"); }};
      case 2:
        return between(fmt::format("@l:[{} 0 120 km]", low / 2), "l", low / 2 - 1, low / 2 + 1);
      case 3:
        return between("@v:[VECTOR_RANGE 4 $five]", "v", 3, 7);
      default:
        return between(fmt::format("@n:[({} {}]", low, high), "n", low + 1, high);
    }
  }

  CheckedQuery query(int depth) {
    const int choice = below(depth == 0 ? 2 : 7);
    if (choice < 2) return choice == 0 ? text_query() : field_query();
    const CheckedQuery a = query(depth - 1);
    const CheckedQuery b = query(depth - 1);
    if (choice == 2)
      return {fmt::format("-({})", a.text), [=](const ScannedDocument& each) { return !a.matches(each); }};
    if (choice == 3) return {fmt::format("({}) ~({})", a.text, b.text), a.matches};
    if (choice == 4)
      return {fmt::format("({}) | ({})", a.text, b.text),
              [=](const ScannedDocument& each) { return a.matches(each) || b.matches(each); }};
    return {fmt::format("({}) ({})", a.text, b.text),
            [=](const ScannedDocument& each) { return a.matches(each) && b.matches(each); }};
  }

  // The words of the reply, after the total.
  std::vector<std::string> search(const std::string& index, const std::string& text,
                                  std::string_view options) {
    std::vector<std::string> words{"FT.SEARCH", index, text,   "LIMIT", "0",       "99",
                                   "PARAMS",    "2",   "five", "5",     "DIALECT", "2"};
    for (const std::string_view option : split_at(options, " ")) words.emplace_back(option);
    const std::string reply = run_words(words);
    EXPECT_THAT(reply, StartsWith("[")) << text;
    const std::vector<std::string_view> parts = split_at(reply, " ,[]\"");
    return {parts.begin() + 1, parts.end()};
  }

  void check_a_query() {
    const CheckedQuery checked = query(2);
    // The index goes first, since the scan's reads remove keys that are due.
    const std::vector<std::string> found = search("live", checked.text, "NOCONTENT");
    const std::vector<std::string> nearest =
        search("live", fmt::format("({})=>[KNN 3 @v $five AS d]", checked.text), "SORTBY d RETURN 1 d");
    std::vector<std::string> expected;
    std::vector<int> distances;
    for (const auto& [key, document] : scan()) {
      if (!checked.matches(document)) continue;
      expected.push_back(key);
      if (const std::optional<int> element = document.number("v"))
        distances.push_back((*element - 5) * (*element - 5));
    }
    EXPECT_THAT(found, ::testing::UnorderedElementsAreArray(expected)) << checked.text;
    std::ranges::sort(distances);
    ASSERT_EQ(nearest.size(), 3 * std::min<size_t>(distances.size(), 3)) << checked.text;
    for (size_t rank = 0; rank < nearest.size() / 3; ++rank)
      EXPECT_EQ(std::stoi(nearest[3 * rank + 2]), distances[rank]);
  }

  // Scores depend on every count that an index keeps.
  void compare_with_a_new_index() {
    create("fresh");
    const std::string text = "~(" + query(2).text + ") ~kites ~red";
    const auto scores_in = [&](const std::string& index) {
      std::map<std::string, std::string> scores;
      const std::vector<std::string> words = search(index, text, "NOCONTENT WITHSCORES");
      for (size_t place = 0; place < words.size(); place += 2) scores[words[place]] = words[place + 1];
      return scores;
    };
    EXPECT_EQ(scores_in("live"), scores_in("fresh")) << text;
    auto& catalog = engine.feature<search::Catalog>();
    const search::Index& live = *catalog.find("live")->index;
    live.text().words().check_invariants();
    EXPECT_EQ(live.posting_count(), catalog.find("fresh")->index->posting_count());
    run("FT.DROPINDEX fresh");
  }

 private:
  std::mt19937 random_{7};
};

TEST_P(PlainScan, AgreesWithEveryQuery) {
  for (int round = 0; round < 150 && !HasFailure(); ++round) {
    for (int count = 0; count < 20; ++count) write();
    check_a_query();
    if (round % 10 == 0) compare_with_a_new_index();
  }
  EXPECT_GT(scan().size(), 5);
}

INSTANTIATE_TEST_SUITE_P(Sources, PlainScan, ::testing::Values("HASH", "JSON"));

}  // namespace
}  // namespace rk::test
