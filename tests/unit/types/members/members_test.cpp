// Hash and Set against standard containers. RapidCheck picks a seed and a shape; the edits follow from those.
#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "redkite/base/numbers.hpp"
#include "types/hash/hash.hpp"
#include "types/set/set.hpp"

namespace rk {
namespace {

using ::testing::ElementsAre;

using Content = std::map<std::string, std::pair<std::string, UnixMs>>;
using Names = std::vector<std::string>;

void add_once(Content& content, const Element& element) {
  EXPECT_TRUE(content.try_emplace(std::string(element.name), element.value, element.deadline).second);
}

Content content_of(const Members& members) {
  Content content;
  members.for_each([&](const Element& element) { add_once(content, element); });
  return content;
}

Names names_of(const Members& members) {
  Names names;
  members.for_each([&](const Element& element) { names.emplace_back(element.name); });
  return names;
}

std::vector<Element> elements_of(const Content& content) {
  std::vector<Element> elements;
  for (const auto& [name, rest] : content) elements.push_back({name, rest.first, rest.second});
  return elements;
}

class Dice {
 public:
  Dice() : bits_(*rc::gen::noShrink(rc::gen::arbitrary<uint64_t>())) {}

  size_t below(size_t bound) { return bits_() % bound; }
  std::string text(size_t longest) { return std::string(below(longest + 1), static_cast<char>(below(256))); }

  // One of `choices` integers, of every width and both signs.
  std::string integer(size_t choices) {
    const uint64_t choice = below(choices);
    return std::to_string(static_cast<int64_t>(choice * 0x9e3779b97f4a7c15) >> (choice % 64));
  }
  std::string value(size_t longest) { return below(2) == 0 ? integer(5000) : text(longest); }
  std::string name(size_t choices) {
    const size_t choice = below(choices);
    return choice == 0 ? "" : std::string(choice % 60, 'n') + std::to_string(choice);
  }

 private:
  std::mt19937_64 bits_;
};

// The value, and what a plain map and a list of arrivals say it should be.
template <class T>
struct Modelled {
  void put(const Element& element) {
    const std::string name(element.name);
    const bool is_new = model.insert_or_assign(name, std::pair(element.value, element.deadline)).second;
    if (is_new) arrivals.push_back(name);
    if constexpr (std::is_same_v<T, Hash>) {
      RC_ASSERT(value->set(element) == is_new);
    } else {
      RC_ASSERT(value->add(name) == is_new);
    }
  }

  void erase(const std::string& name) {
    const bool was_there = model.erase(name) == 1;
    if (was_there) arrivals.erase(std::ranges::find(arrivals, name));
    RC_ASSERT(value->contains(name) == was_there);
    RC_ASSERT(value->erase(name) == was_there);
  }

  void check() {
    value->check_invariants();
    RC_ASSERT(value->size() == model.size());
    RC_ASSERT(content_of(*value) == model);
  }

  Owned<T> value{"key"};
  Content model;
  Names arrivals;
};

TEST(Hash, ActsAsAMapInOrderOfArrival) {
  EXPECT_TRUE(rc::check([] {
    Dice dice;
    const size_t choices = *rc::gen::element(3, 3, 20, 20, 100, 1200);
    const size_t longest = *rc::gen::element(3, 64, 64, 65, 400, 3000);
    Modelled<Hash> hash;
    for (size_t step = 0; step < choices + 50; ++step) {
      const std::string name = dice.below(3) == 0 ? dice.integer(choices) : dice.name(choices);
      const auto found = hash.value->find(name);
      RC_ASSERT(found.has_value() == hash.model.contains(name));
      if (found) RC_ASSERT(std::string(found->value.view()) == hash.model[name].first);
      dice.below(5) == 0 ? hash.erase(name) : hash.put({name, dice.value(longest)});
    }
    hash.check();
    if (hash.value->encoding() == "listpack") RC_ASSERT(names_of(*hash.value) == hash.arrivals);
  }));
}

TEST(Hash, StaysPackedUpToItsLimits) {
  Owned<Hash> hash;
  const auto longest = [](int i) { return std::string(60, 'x') + std::to_string(1000 + i); };
  for (int i = 0; i < 512; ++i) hash->set({longest(i), longest(i + 1)});
  EXPECT_EQ(hash->encoding(), "listpack");
  EXPECT_EQ(hash->find(longest(511)).value_or(Hash::Field{}).value.view(), longest(512));
  for (int i = 0; i < 512; ++i) hash->set_field_deadline(longest(i), (UnixMs{1} << 47) + i);
  EXPECT_EQ(hash->encoding(), "listpackex");
  EXPECT_EQ(hash->find(longest(511)).value_or(Hash::Field{}).deadline, (UnixMs{1} << 47) + 511);
  hash->set({"one", "more"});
  EXPECT_EQ(hash->encoding(), "hashtable");
  EXPECT_EQ(hash->changes(), 1025);
}

TEST(Hash, StaysPackedWithLongFieldsAndAnswersAsRedisWould) {
  Owned<Hash> hash;
  hash->set({"short", "12345"});
  hash->set({"long", std::string(5000, 'a')});
  hash->set({"long", std::string(6000, 'b'), 500});
  EXPECT_EQ(hash->changes(), 3);
  EXPECT_EQ(hash->encoding(), "hashtable");
  hash->erase("long");
  EXPECT_EQ(hash->encoding(), "hashtable");
  EXPECT_FALSE(hash->entry()->boxed());

  hash->set({"huge", std::string(70'000, 'c')});
  EXPECT_TRUE(hash->entry()->boxed());
  EXPECT_EQ(content_of(*hash),
            (Content{{"short", {"12345", kNever}}, {"huge", {std::string(70'000, 'c'), kNever}}}));
}

TEST(Hash, NamesExactlyTheFieldsThatAreDue) {
  EXPECT_TRUE(rc::check([] {
    Dice dice;
    const size_t choices = *rc::gen::element(3, 30, 300);
    const size_t longest = *rc::gen::element(5, 64, 300);
    Modelled<Hash> hash;
    for (size_t step = 0; step < 2 * choices; ++step) {
      const std::string name = dice.below(3) == 0 ? dice.integer(choices) : dice.name(choices);
      const UnixMs deadline = step < choices / 3 || dice.below(4) == 0 ? kNever : dice.below(50) * 20;
      if (dice.below(6) == 0) {
        hash.erase(name);
      } else if (hash.model.contains(name) && dice.below(2) == 0) {
        hash.value->set_field_deadline(name, hash.model[name].second = deadline);
      } else {
        hash.put({name, dice.value(longest), deadline});
      }
      if (!hash.value->exists() || hash.value->entry()->boxed()) continue;
      UnixMs first = kNever;
      for (const auto& field : hash.model) first = std::min(first, field.second.second);
      RC_ASSERT(hash.value->entry()->due_at() == first);
    }
    for (UnixMs now = 0; now < 1400; now += 333) {
      while (hash.value->exists() && hash.value->entry()->due_at() < now) {
        for (const std::string& field : hash.value->due_fields(now)) hash.value->erase(field);
      }
      std::erase_if(hash.model, [now](const auto& field) { return field.second.second < now; });
      hash.check();
    }
    RC_ASSERT(!hash.value->has_field_deadlines());
  }));
}

TEST(Hash, KeepsNumbersAndTheirLookAlikesExactly) {
  Owned<Hash> hash;
  const Names texts = {"0",
                       "7",
                       "8",
                       "-1",
                       "-0",
                       "007",
                       "+1",
                       "1023",
                       "1024",
                       "-1025",
                       "9223372036854775807",
                       "-9223372036854775808",
                       "9223372036854775808"};
  for (const std::string& text : texts) hash->set({text, text});
  EXPECT_EQ(names_of(*hash), texts);
  for (const std::string& text : texts)
    EXPECT_EQ(hash->find(text).value_or(Hash::Field{}).value.view(), text);
}

TEST(Hash, TakesItsPackedDeadlinesAlongWhenCopiedOrMoved) {
  Owned<Hash> hash, copy, moved;
  hash->set({"field", "value", 500});
  copy->copy_from(*hash->entry());
  moved->take_from(*hash);
  for (const Entry* entry : {copy->entry(), moved->entry()}) {
    EXPECT_EQ(entry->type(), Type::kHash);
    EXPECT_EQ(entry->due_at(), 500);
  }
  EXPECT_EQ(hash->entry()->due_at(), kNever);
}

TEST(Set, ActsAsASet) {
  EXPECT_TRUE(rc::check([] {
    Dice dice;
    const size_t choices = *rc::gen::element(3, 20, 20, 100, 200, 1500);
    const size_t first_string_step = dice.below(2 * choices + 100);
    const std::string padding(*rc::gen::element(0, 0, 10, 300), 'p');
    Modelled<Set> set;
    for (size_t step = 0; step < choices + 50; ++step) {
      const bool is_string = step >= first_string_step && dice.below(2) == 0;
      const std::string name = is_string ? dice.name(choices) + padding : dice.integer(choices);
      dice.below(5) == 0 ? set.erase(name) : set.put({name});
    }
    set.check();
    Names asked(dice.below(Subset::kCapacity + 1));
    Subset expected;
    for (size_t i = 0; i < asked.size(); ++i) {
      asked[i] = dice.below(2) == 0 ? dice.name(choices) : dice.integer(choices);
      expected.add_if(set.model.contains(asked[i]), i);
    }
    const bool as_expected =
        set.value->contains_each(std::vector<std::string_view>(asked.begin(), asked.end())) == expected;
    RC_ASSERT(as_expected);
    if (set.value->encoding() == "intset") {
      RC_ASSERT(std::ranges::is_sorted(names_of(*set.value), {}, to_integer));
    }
  }));
}

TEST(Set, SortsIntegersUntilItsFirstString) {
  Owned<Set> set;
  for (const char* name : {"128", "-129", "9223372036854775807", "0", "-9223372036854775808"}) set->add(name);
  EXPECT_EQ(set->encoding(), "intset");
  EXPECT_FALSE(set->contains("-0"));
  for (const char* name : {"007", "1"}) set->add(name);
  EXPECT_EQ(set->encoding(), "listpack");
  EXPECT_THAT(names_of(*set),
              ElementsAre("-9223372036854775808", "-129", "0", "128", "9223372036854775807", "007", "1"));
}

TEST(Set, StaysPackedWithLongMembersAndAnswersAsRedisWould) {
  for (const char* first : {"1", "word"}) {
    Owned<Set> set;
    for (const std::string& name : Names{first, std::string(65, 'x'), "2"}) set->add(name);
    EXPECT_EQ(set->encoding(), "hashtable");
    EXPECT_FALSE(set->entry()->boxed());
    EXPECT_EQ(set->changes(), 3);
  }
}

template <class T>
class EitherKind : public ::testing::Test {};
using Kinds = ::testing::Types<Hash, Set>;
TYPED_TEST_SUITE(EitherKind, Kinds);

template <class T>
void put_random(Modelled<T>& target, Dice& dice, size_t choices, bool integers, size_t longest = 20) {
  const std::string name = integers ? dice.integer(choices) : dice.name(choices);
  target.put({name, std::is_same_v<T, Hash> ? dice.text(longest) : ""});
}

template <class T>
void fill(Modelled<T>& target, Dice& dice) {
  const size_t count = *rc::gen::element(1, 5, 5, 40, 40, 150, 600);
  const bool integers = dice.below(2) == 0;
  const size_t longest = *rc::gen::element(20, 200);
  while (target.model.size() < count) put_random(target, dice, 100'000, integers, longest);
}

TYPED_TEST(EitherKind, LoadsAndCopiesToTheSameValue) {
  EXPECT_TRUE(rc::check([] {
    Dice dice;
    Modelled<TypeParam> original;
    fill(original, dice);
    const std::vector<Element> elements = elements_of(original.model);
    const size_t cut = dice.below(2) * dice.below(elements.size());
    Owned<TypeParam> loaded;
    loaded->load(std::span(elements).first(cut), elements.size());
    loaded->load(std::span(elements).subspan(cut), elements.size());
    Owned<TypeParam> copy;
    copy->copy_from(*loaded->entry());
    RC_ASSERT(copy->encoding() == original.value->encoding());
    RC_ASSERT(content_of(*copy) == original.model);
    RC_ASSERT(
        std::ranges::all_of(elements, [&](const Element& each) { return loaded->contains(each.name); }));
  }));
}

TYPED_TEST(EitherKind, SamplesScansAndPopsItsOwnMembers) {
  EXPECT_TRUE(rc::check([] {
    Dice dice;
    Modelled<TypeParam> source;
    fill(source, dice);
    const size_t count = dice.below(1 + source.model.size() / (1 + dice.below(10)));
    Content sample;
    source.value->visit_sample(count, false, [&](const Element& element) { add_once(sample, element); });
    RC_ASSERT(sample.size() == count);
    RC_ASSERT(std::ranges::includes(source.model, sample));

    Content scanned;
    Cursor cursor = 0;
    do {
      cursor = source.value->scan(cursor, 10, [&](const Element& element) { add_once(scanned, element); });
    } while (cursor != 0);
    RC_ASSERT(scanned == source.model);

    Content popped;
    while (!source.value->empty()) {
      source.value->visit_random([&](const Element& element) {
        add_once(popped, element);
        source.value->erase(element.name);
      });
    }
    RC_ASSERT(popped == source.model);
  }));
}

TYPED_TEST(EitherKind, FrozenContentIgnoresLaterEdits) {
  const auto property = [] {
    constexpr size_t kChoices = 6000;
    Dice dice;
    Modelled<TypeParam> source;
    while (source.model.size() < 2500) put_random(source, dice, kChoices, false);
    // Twice, because the first reading must leave no mark behind.
    for (int round = 0; round < 2; ++round) {
      const Content expected = source.model;
      const auto frozen = source.value->entry()->box()->freeze();
      Content read;
      do {
        for (size_t edits = dice.below(300); edits > 0; --edits) {
          dice.below(3) == 0 ? source.erase(dice.name(kChoices)) : put_random(source, dice, kChoices, false);
        }
      } while (frozen->read_some([&](const Element& element) { add_once(read, element); }));
      RC_ASSERT(frozen->size() == expected.size());
      RC_ASSERT(read == expected);
    }
    source.check();
  };
  // Each case is large, so a few will do.
  rc::detail::TestParams few = rc::detail::configuration().testParams;
  few.maxSuccess = 10;
  EXPECT_TRUE(rc::detail::checkTestable(property, rc::detail::TestMetadata(), few)
                  .template is<rc::detail::SuccessResult>());
}

}  // namespace
}  // namespace rk
