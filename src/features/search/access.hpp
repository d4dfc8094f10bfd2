// What every command does before it uses an index.
#pragma once

#include "features/search/catalog.hpp"
#include "features/search/time_limit.hpp"
#include "redkite/engine/call.hpp"

namespace rk::search {

Status index_not_found(std::string_view name);

// The user must be allowed to use all the keys that the index could cover.
Status authorize_index(Call& call, const Definition& definition, uint16_t key_use = use::kRead);

// Finds an index by name or alias, and authorizes it. That counts as a use.
Result<CatalogEntry*> find_index(Call& call, std::string_view name);

// The same, for a command that answers from the index's documents. Null means that the client now waits for
// the index to be built, so return kOk with no reply. It may remove keys that are due.
Result<Index*> open_index(Call& call, std::string_view name);

// Fails if time ran out and the setting asks for an error then.
Status check_timeout(const Call& call, const TimeLimit& limit);

}  // namespace rk::search
