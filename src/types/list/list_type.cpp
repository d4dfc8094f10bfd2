// The list type's descriptor and file format.

#include "redkite/engine/engine.hpp"
#include "redkite/keyspace/digest.hpp"
#include "redkite/rdb/value_reader.hpp"
#include "types/common/collection_type.hpp"
#include "types/list/list.hpp"

namespace rk {
namespace {

constexpr rdb::Code kList{1};
constexpr rdb::Code kListZiplist{10};
constexpr rdb::Code kListOfZiplists{14};
constexpr rdb::Code kListOfListpacks{18};

// Whether the next node is one element as it is, rather than a packed container.
bool is_bare_node(rdb::Input& in, rdb::Code code) {
  constexpr uint64_t kBareNode = 1;
  constexpr uint64_t kPackedNode = 2;
  if (code != kListOfListpacks) return code == kList;
  const uint64_t node = in.length();
  rdb::require(node == kBareNode || node == kPackedNode, "a list's node is of an unknown kind");
  return node == kBareNode;
}

class ListType final : public CollectionType<List, NameWriter> {
 public:
  ListType() : CollectionType("list", {.codes = {kList, kListZiplist, kListOfZiplists, kListOfListpacks}}) {}

  void digest(Digest& digest, const Entry& entry) const override {
    digest.append_number(Digest::kList);
    View<List>(&entry)->for_each([&](const Element& element) { digest.append(element.name); });
  }

  rdb::Layout layout_for(const Entry& /*entry*/) const override { return {kList}; }

  Entry* load(rdb::ValueReader& reader, rdb::Input& in, rdb::Code code) const override {
    rdb::Unpacker& unpacker = code == kListOfListpacks ? rdb::unpack_listpack : rdb::unpack_ziplist;
    return reader.build<List>([&](List& list) {
      for (size_t left = code == kListZiplist ? 1 : in.count(); left > 0; --left) {
        if (is_bare_node(in, code)) {
          list.push_back(in.string());
        } else {
          for (const std::string_view element : reader.unpack(in, unpacker)) list.push_back(element);
        }
      }
    });
  }
};

}  // namespace

// Each is defined at the end of its file, after the rows.
void add_list_commands(CommandTable& table);
void add_list_end_commands(CommandTable& table);
void add_list_move_commands(CommandTable& table);

void install_lists(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<ListType>());
  add_list_commands(engine.commands);
  add_list_end_commands(engine.commands);
  add_list_move_commands(engine.commands);
}

}  // namespace rk
