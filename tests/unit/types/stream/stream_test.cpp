#include "types/stream/stream.hpp"

#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "redkite/base/memory/memory.hpp"

namespace rk {
namespace {

using Texts = std::vector<std::string>;
using Entries = std::vector<std::pair<StreamId, Texts>>;

struct Delivery {
  bool operator==(const Delivery&) const = default;

  std::string owner;  // Empty once released.
  UnixMs time;
};

struct Model {
  std::map<StreamId, Texts> entries;
  std::map<StreamId, Delivery> pending;
  std::vector<StreamId> by_arrival;
};

auto collect_into(Entries& entries) {
  return [&entries](const StreamEntry& entry) {
    Texts& texts = entries.emplace_back(entry.id(), Texts()).second;
    entry.for_each_field([&](std::string_view name, std::string_view value) {
      texts.emplace_back(name);
      texts.emplace_back(value);
    });
    RC_ASSERT(entry.field_count() * 2 == texts.size());
  };
}

void expect_same_group(const ConsumerGroup& group, const Model& model) {
  std::map<StreamId, Delivery> pending;
  for (const PendingEntry& entry : group.pending()) {
    pending[entry.id] = {entry.released() ? "" : group.consumer(entry.owner).name, entry.delivered_at};
  }
  RC_ASSERT(pending == model.pending);

  size_t owned = 0;
  for (const auto& [name, number] : group.consumer_numbers()) {
    for (const StreamId id : group.consumer(number).pending) RC_ASSERT(model.pending.at(id).owner == name);
    owned += group.consumer(number).pending.size();
  }
  RC_ASSERT(owned + group.released_count() == pending.size());

  std::vector<StreamId> expected = model.by_arrival;
  std::ranges::stable_sort(expected, {}, [&](StreamId id) { return model.pending.at(id).time; });
  std::vector<StreamId> claim_order;
  for (const auto& place : group.claim_order()) claim_order.push_back(place.id);
  RC_ASSERT(claim_order == expected);
}

// Makes the same random edits to a stream and to its model.
class Editor {
 public:
  explicit Editor(uint64_t seed) : random_(seed), limits_{below(2) * 600, below(3) * below(5)} {
    stream->create({}).groups["g"];
  }

  void edit(size_t steps) {
    for (; steps > 0; --steps) {
      const uint64_t choice = below(200);
      if (choice < 90) {
        add();
      } else if (choice < 105) {
        erase();
      } else if (choice < 108) {
        trim();
      } else if (choice < 170) {
        deliver();
      } else if (choice < 190) {
        const StreamId id = some_id();
        RC_ASSERT(stream->change_group("g").erase_pending(id) == forget(id));
      } else {
        check_range();
      }
    }
  }

  Owned<Stream> stream;
  Model model;

 private:
  uint64_t below(uint64_t bound) { return random_() % bound; }

  StreamId some_id() {
    const StreamId id{below(stream->content().last_id.ms + 2), below(3)};
    const auto near = model.entries.lower_bound(id);
    return near == model.entries.end() || below(4) == 0 ? id : near->first;
  }

  bool forget(StreamId id) {
    std::erase(model.by_arrival, id);
    return model.pending.erase(id) == 1;
  }

  void add() {
    const StreamId last = stream->content().last_id;
    const StreamId id = below(2) == 0 ? StreamId{last.ms, last.seq + 1 + below(2)}
                                      : StreamId{last.ms + 1 + below(200), random_() >> (8 + below(56))};
    Texts texts;
    for (uint64_t count = 1 + below(5) / 4; count > 0; --count) {
      texts.emplace_back(below(5) == 0 ? "" : "name");
      texts.emplace_back(below(8) == 0 ? below(400) : below(6), static_cast<char>(random_()));
    }
    stream->change().add(id, std::vector<std::string_view>(texts.begin(), texts.end()), limits_);
    model.entries[id] = texts;
  }

  void erase() {
    const StreamId id = some_id();
    const bool exists = model.entries.erase(id) == 1;
    RC_ASSERT(stream->content().log.find(id).has_value() == exists);
    if (exists) stream->change().erase(id);
  }

  void trim() {
    const auto references = static_cast<References>(below(3));
    const size_t size = model.entries.size();
    TrimRule rule{.min_id = {below(stream->content().last_id.ms / 4 + 1)}};
    if (references != References::kRespect && below(2) == 0) rule.max_length = size - below(size / 4 + 1);
    stream->change_group("g").last_delivered = some_id();

    for (auto entry = model.entries.begin(); entry != model.entries.end();) {
      const StreamId id = entry->first;
      if (rule.max_length ? model.entries.size() <= *rule.max_length : id >= rule.min_id) break;
      const bool needed =
          model.pending.contains(id) || id > stream->content().find_group("g")->last_delivered;
      entry = references == References::kRespect && needed ? std::next(entry) : model.entries.erase(entry);
      if (references == References::kDelete) forget(id);
    }
    RC_ASSERT(stream->content().can_trim(rule, references) == (model.entries.size() < size));
    RC_ASSERT(stream->trim(rule, references).count == size - model.entries.size());
  }

  void deliver() {
    ConsumerGroup& group = stream->change_group("g");
    const std::string name(below(4), 'c');
    PendingEntry entry{.id = some_id()};
    if (!name.empty()) {
      const Consumer* known = group.find_consumer(name);
      entry.owner = known != nullptr ? known->number : group.add_consumer(name, 0);
      entry.delivered_at = 1 + below(20);
    }
    group.set_pending(entry);
    forget(entry.id);
    model.pending[entry.id] = {name, entry.delivered_at};
    model.by_arrival.push_back(entry.id);

    if (name.empty() || below(300) != 0) return;
    group.erase_consumer(entry.owner);
    for (const auto& [id, delivery] : std::map(model.pending)) {
      if (delivery.owner == name) forget(id);
    }
  }

  void check_range() {
    const IdRange range{some_id(), some_id()};
    const size_t count = below(12);
    std::vector<StreamId> inside;
    for (const auto& [id, texts] : model.entries) {
      if (range.first <= id && id <= range.last) inside.push_back(id);
    }
    Entries forwards;
    Entries backwards;
    const size_t expected = std::min(count, inside.size());
    RC_ASSERT(stream->content().log.scan(range, count, collect_into(forwards)) == expected);
    RC_ASSERT(stream->content().log.scan_backwards(range, count, collect_into(backwards)) == expected);
    for (size_t i = 0; i < expected; ++i) {
      RC_ASSERT(forwards[i].first == inside[i]);
      RC_ASSERT(backwards[i].first == inside[inside.size() - 1 - i]);
    }
  }

  std::mt19937_64 random_;
  BlockLimits limits_;
};

void expect_same(const StreamContent& content, const Model& model) {
  Entries entries;
  content.log.scan({}, SIZE_MAX, collect_into(entries));
  RC_ASSERT(entries == Entries(model.entries.begin(), model.entries.end()));
  RC_ASSERT(content.log.size() == entries.size());
  expect_same_group(*content.find_group("g"), model);
}

RC_GTEST_PROP(Stream, MatchesAModel, (uint64_t seed)) {
  Editor editor(seed);
  editor.edit(*rc::gen::inRange(0, 1200));
  expect_same(editor.stream->content(), editor.model);
}

RC_GTEST_PROP(Stream, FrozenContentIgnoresLaterEdits, (uint64_t seed)) {
  Editor editor(seed);
  editor.edit(*rc::gen::inRange(0, 700));
  const Model then = editor.model;
  std::vector<Loan<StreamBlock>> blocks = editor.stream->content().log.lend_blocks();
  const ConsumerGroup group = *editor.stream->content().find_group("g");
  auto pending = editor.stream->content().find_group("g")->pending().lend();

  Entries entries;
  for (Loan<StreamBlock>& block : blocks) {
    editor.edit(3);
    std::exchange(block, {})->for_each(collect_into(entries));
  }
  for (const PendingEntry& entry : group.pending()) RC_ASSERT(pending.next().id == entry.id);
  pending = {};

  RC_ASSERT(entries == Entries(then.entries.begin(), then.entries.end()));
  RC_ASSERT(memory::transient_bytes(memory::Transient::kOldValues) == 0U);
  expect_same_group(group, then);
  expect_same(editor.stream->content(), editor.model);
}

RC_GTEST_PROP(Stream, ACopyIgnoresLaterEdits, (uint64_t seed)) {
  Editor editor(seed);
  editor.edit(*rc::gen::inRange(0, 400));
  const Model then = editor.model;
  Owned<Stream> copy;
  copy->copy_from(*editor.stream->entry());
  editor.edit(100);
  expect_same(copy->content(), then);
}

RC_GTEST_PROP(SortedChunks, MatchesASet, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  SortedChunks<uint64_t> chunks;
  std::set<uint64_t> model;
  for (int step = 0; step < 3000; ++step) {
    const uint64_t key = random() % 600;
    const bool growing = step < 700;
    if (growing && model.insert(key).second) chunks.insert(key);
    if (!growing && model.erase(key) == 1) chunks.erase(chunks.find(key));
    if (step % 250 != 0) continue;
    std::vector<uint64_t> items;
    for (const uint64_t item : chunks) items.push_back(item);
    RC_ASSERT(std::ranges::equal(items, model));
  }
}

constexpr std::string_view kFields[] = {"sensor", "kitchen", "value", "21.5"};

void fill(StreamContent& content, uint64_t count) {
  for (uint64_t i = 1; i <= count; ++i) content.add({1'700'000'000'000 + i}, kFields, {4096, 100});
}

TEST(Stream, ApproximateTrimmingTakesWholeBlocksWithinItsLimit) {
  Owned<Stream> stream;
  fill(stream->create({}), 550);
  const auto trim = [&](TrimRule rule) { return stream->change().trim(rule, References::kKeep).count; };

  EXPECT_EQ(trim({.max_length = 451, .whole_blocks = true}), 0);
  EXPECT_EQ(trim({.max_length = 0, .whole_blocks = true, .limit = 199}), 100);
  EXPECT_EQ(trim({.max_length = 200, .whole_blocks = true}), 200);
}

TEST(Stream, EntriesCostLittleMoreThanTheirValues) {
  constexpr size_t kCount = 20'000;
  const size_t before = memory::used_bytes();
  Owned<Stream> stream;
  fill(stream->create({}), kCount);
  EXPECT_LE((memory::used_bytes() - before) / kCount, kFields[1].size() + kFields[3].size() + 8);
}

TEST(Idempotency, DerivesTheMessageIdThatRedisSaves) {
  const std::string_view fields[] = {"a", "b", "cc", "dd"};
  EXPECT_EQ(message_id_of(fields), "\x54\x48\x4d\x50\xcd\xf2\x12\x39\x43\xfd\x5c\x2e\x1c\xe2\xf9\x9a");
}

TEST(StreamId, ReadsWhatItPrints) {
  EXPECT_EQ(StreamId::parse(StreamIdText(StreamId::max())), StreamId::max());
  EXPECT_EQ(StreamId::parse("7", 9), (StreamId{7, 9}));
  for (const char* bad : {"", "-", "1-", "-1", "1-2-3", "1 ", "18446744073709551616"}) {
    EXPECT_EQ(StreamId::parse(bad), std::nullopt) << bad;
  }
}

}  // namespace
}  // namespace rk
