// The sorted set type's descriptor and file format.

#include <cmath>

#include "redkite/base/numbers.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/keyspace/digest.hpp"
#include "redkite/rdb/value_reader.hpp"
#include "types/common/collection_type.hpp"
#include "types/sorted_set/sorted_set.hpp"

namespace rk {
namespace {

constexpr rdb::Code kSortedSetOfTexts{3};
constexpr rdb::Code kSortedSet{5};
constexpr rdb::Code kSortedSetZiplist{12};
constexpr rdb::Code kSortedSetListpack{17};

struct ScoreWriter : NameWriter {
  using NameWriter::NameWriter;

  static void write_element(rdb::Output& out, const Element& element) {
    out.string(element.name);
    out.fixed(load<double>(element.value.data()));
  }
};

double score_in(std::string_view text) {
  const auto score = to_double(text);
  rdb::require(score.has_value(), "a score is not a number");
  return *score;
}

double read_score_text(rdb::Input& in) {
  constexpr uint8_t kPlusInfinity = 254;
  constexpr uint8_t kMinusInfinity = 255;
  const uint8_t size = in.byte();
  if (size == kPlusInfinity) return INFINITY;
  if (size == kMinusInfinity) return -INFINITY;
  return score_in(in.bytes(size));
}

Entry* load_scored(rdb::ValueReader& reader, size_t count, auto next) {
  if (count == 0) return nullptr;
  return reader.build<SortedSet>([&](SortedSet& set) {
    SortedSet::Loader loader(count);
    for (size_t left = count; left > 0; --left) {
      const Scored element = next();
      loader.add(element.name, element.score);
    }
    rdb::require(loader.finish(set), "a member comes twice, or its score is not a number");
  });
}

class SortedSetType final : public CollectionType<SortedSet, ScoreWriter> {
 public:
  SortedSetType()
      : CollectionType("zset",
                       {.codes = {kSortedSetOfTexts, kSortedSet, kSortedSetZiplist, kSortedSetListpack}}) {}

  void digest(Digest& digest, const Entry& entry) const override {
    digest.append_number(Digest::kSortedSet);
    View<SortedSet>(&entry)->for_each([&](const Element& element) {
      digest.add_pair(element.name, NumberText(rk::load<double>(element.value.data())));
    });
  }

  rdb::Layout layout_for(const Entry& /*entry*/) const override { return {kSortedSet}; }

  Entry* load(rdb::ValueReader& reader, rdb::Input& in, rdb::Code code) const override {
    if (code == kSortedSet)
      return load_scored(reader, in.count(), [&] { return Scored{in.string(), in.fixed<double>()}; });
    if (code == kSortedSetOfTexts)
      return load_scored(reader, in.count(), [&] { return Scored{in.string(), read_score_text(in)}; });
    const rdb::Texts& texts =
        reader.unpack(in, code == kSortedSetZiplist ? rdb::unpack_ziplist : rdb::unpack_listpack);
    auto text = texts.begin();
    return load_scored(reader, rdb::count_of(texts, 2), [&] { return Scored{*text++, score_in(*text++)}; });
  }
};

}  // namespace

// Each is defined at the end of its file, after the rows.
void add_sorted_set_commands(CommandTable& table);
void add_sorted_set_pop_commands(CommandTable& table);
void add_sorted_set_range_commands(CommandTable& table);

void install_sorted_sets(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<SortedSetType>());
  add_sorted_set_commands(engine.commands);
  add_sorted_set_pop_commands(engine.commands);
  add_sorted_set_range_commands(engine.commands);
}

}  // namespace rk
