// What all the FT.* commands share.
#pragma once

#include "redkite/engine/command.hpp"

namespace rk {
class Engine;
}

namespace rk::search {

inline constexpr Module kSearchModule{"search", 80800};
inline constexpr Group kSearchGroup{
    .name = "search", .title = "Search", .category = "search", .module = &kSearchModule};

// The flags of a command that adds to a definition.
inline constexpr uint32_t kDefines = kWrite | kGrows | kRewritten;
// Redis keeps many of these commands out of @read and @write.
inline constexpr Command::Extras kNotInRead{.not_in = category::kRead};
inline constexpr Command::Extras kNotInWrite{.not_in = category::kWrite};

void add_index_commands(Engine& engine);
void add_alias_commands(Engine& engine);
void add_info_commands(Engine& engine);
void add_search_commands(Engine& engine);
void add_aggregate_commands(Engine& engine);
void add_hybrid_commands(Engine& engine);
void add_explain_commands(Engine& engine);
void add_profile_commands(Engine& engine);
void add_synonym_commands(Engine& engine);
void add_config_commands(Engine& engine);

}  // namespace rk::search
