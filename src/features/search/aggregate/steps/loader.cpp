#include "features/search/aggregate/steps/loader.hpp"

namespace rk::search::aggregate {

Status Loader::load(std::span<const Load> loads, DocId doc, std::span<Value> row, Workspace& workspace) {
  if (doc == kNoDoc) return kOk;
  std::optional<StoredDocument> opened;
  const auto document = [&]() -> StoredDocument& {
    return opened ? *opened : opened.emplace(index_.stored(doc));
  };
  for (const Load& load : loads) {
    Value value;
    switch (load.from) {
      case Load::From::kDocument:
        // The document may be a copy that has been decompressed.
        value = document().value_of(*load.selector, form_, workspace.arena).kept_in(workspace.arena);
        break;
      case Load::From::kIndex:
        value = index_.sortable_value(*load.selector->field(), doc);
        break;
      case Load::From::kKey:
        value = Value::of(index_.documents().key(doc));
        break;
      case Load::From::kWholeDocument:
        value = read_whole(document(), workspace.arena);
        break;
    }
    if (!value.is_missing()) row[load.slot].set(value);
    RK_TRY(workspace.handle(value.bytes()));
  }
  return kOk;
}

Value Loader::read_whole(const StoredDocument& document, Arena& arena) {
  parts_.clear();
  document.for_each_part(form_, arena, [&](std::string_view name, Value value) {
    parts_.push_back(Value::of(name).kept_in(arena));
    parts_.push_back(value.kept_in(arena));
  });
  return Value::of_copied(Value::Kind::kMap, parts_, arena);
}

}  // namespace rk::search::aggregate
