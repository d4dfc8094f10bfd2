// One index in Redis's files, as a part of the `ft_index0` record. Only its definition is saved.
#pragma once

#include "features/search/schema/definition.hpp"
#include "features/search/text/synonyms.hpp"
#include "redkite/rdb/module.hpp"

namespace rk::search {

inline constexpr rdb::ModuleId kDefinitionsId{"ft_index0", 26};

struct SavedIndex {
  Definition definition;
  Synonyms synonyms;
  std::vector<std::string> aliases;
};

void save_index(rdb::ModuleOutput& out, const SavedIndex& index);
// Throws FormatError.
SavedIndex load_index(rdb::ModuleInput& in);

}  // namespace rk::search
