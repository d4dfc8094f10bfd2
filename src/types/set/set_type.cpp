// The set type's descriptor and file format.

#include "redkite/engine/engine.hpp"
#include "redkite/keyspace/digest.hpp"
#include "types/common/collection_type.hpp"
#include "types/members/loading.hpp"
#include "types/set/set.hpp"

namespace rk {
namespace {

constexpr rdb::Code kSet{2};
constexpr rdb::Code kIntset{11};
constexpr rdb::Code kSetListpack{20};

class SetType final : public CollectionType<Set, NameWriter> {
 public:
  SetType() : CollectionType("set", {.codes = {kSet, kIntset, kSetListpack}}) {}

  void digest(Digest& digest, const Entry& entry) const override {
    digest.append_number(Digest::kSet);
    View<Set>(&entry)->for_each([&](const Element& element) { digest.add(element.name); });
  }

  rdb::Layout layout_for(const Entry& /*entry*/) const override { return {kSet}; }

  Entry* load(rdb::ValueReader& reader, rdb::Input& in, rdb::Code code) const override {
    const auto add = [](Set& set, const Element& member) { return set.add(member.name); };
    if (code == kSet)
      return load_members<Set>(
          reader, in.count(), [&] { return Element{in.string()}; }, add);
    const rdb::Texts& texts = reader.unpack(in, code == kIntset ? rdb::unpack_intset : rdb::unpack_listpack);
    auto text = texts.begin();
    return load_members<Set>(
        reader, texts.size(), [&] { return Element{*text++}; }, add);
  }
};

}  // namespace

void add_set_commands(CommandTable& table);

void install_sets(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<SetType>());
  add_set_commands(engine.commands);
}

}  // namespace rk
