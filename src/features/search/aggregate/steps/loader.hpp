// Fills slots from a row's document.
#pragma once

#include "features/search/aggregate/steps/table.hpp"
#include "features/search/expression/workspace.hpp"
#include "features/search/index/index.hpp"

namespace rk::search::aggregate {

using expression::Workspace;

struct Load {
  enum class From : uint8_t {
    kDocument,
    kIndex,  // A text may be in lower case there.
    kKey,
    kWholeDocument,
  };

  Slot slot;
  From from;
  std::string source;  // This and the next are only for the first two kinds.
  std::optional<Selector> selector;
};

// It lasts for one command.
class Loader {
 public:
  Loader(const Index& index, JsonForm form) : index_(index), form_(form) {}

  const Index& index() const { return index_; }
  JsonForm form() const { return form_; }

  // A slot keeps its value if there is nothing to load.
  Status load(std::span<const Load> loads, DocId doc, std::span<Value> row, Workspace& workspace);

 private:
  Value read_whole(const StoredDocument& document, Arena& arena);

  const Index& index_;
  JsonForm form_;
  std::vector<Value> parts_;
};

}  // namespace rk::search::aggregate
