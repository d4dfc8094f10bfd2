// The descriptor of vector sets.

#include "redkite/engine/engine.hpp"
#include "types/common/module_type.hpp"
#include "types/vector_set/commands.hpp"
#include "types/vector_set/saving.hpp"

namespace rk::vector_set {
namespace {

class VectorSetType final : public ModuleType<VectorSet> {
 public:
  VectorSetType() : ModuleType(kModuleId) {}

  void save_items(rdb::ModuleOutput& out, const VectorSet& set) const override {
    save_set(out, set.content());
  }
  void load_items(rdb::ModuleInput& in, VectorSet& set) const override { set.create(load_set(in)); }

  std::unique_ptr<rdb::SlicedValue> slice(rdb::Code /*code*/, const Entry& entry) const override {
    return save_set_in_slices(static_cast<VectorBox&>(*entry.box()));
  }

  // It leaves out the graph, in which a replica may differ.
  void digest(Digest& digest, const Entry& entry) const override {
    const VectorBox& set = View<VectorSet>(&entry)->content();
    digest.append_number(Digest::kModule);
    set.names().visit_from("", [&](std::string_view name) {
      const Node node = *set.names().find(name);
      digest.append(name);
      digest.append(set.vectors().bytes_of(set.vectors()[node]));
      digest.append(set.names().attributes_of(node));
      return true;
    });
  }
};

}  // namespace
}  // namespace rk::vector_set

namespace rk {

void install_vector_sets(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<vector_set::VectorSetType>());
  vector_set::add_change_commands(engine.commands);
  vector_set::add_read_commands(engine.commands);
  vector_set::add_search_commands(engine.commands);
}

}  // namespace rk
