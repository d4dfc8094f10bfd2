// What the commands of vector sets share. As in Redis, they publish no keyspace events.
#pragma once

#include <vector>

#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/vector_set/vector_set.hpp"

namespace rk::vector_set {

inline constexpr Module kModule{"vectorset", 1};
inline constexpr Group kGroup{.name = "vector_set", .title = "Vector sets", .module = &kModule};
// As in Redis, ACL must allow both reading and writing the key, whatever the command does.
inline constexpr KeySpec kKey = key(use::kReadUpdate);

inline constexpr Error kBadVector{"ERR invalid vector specification"};

// FP32 blob | VALUES count number [number ...]
Result<std::vector<float>> parse_vector(Args& args);
// The value of EF.
Result<int64_t> parse_width(std::string_view text);
Status wrong_dimension(size_t given, const VectorBox& set);
Status wrong_input_dimension(size_t given, const Projection& projection);

// From 1 for the same direction to 0 for the opposite.
inline double score_for(float distance) { return 1 - distance / 2.0; }
// An element's attributes, or null if it has none.
Ok reply_attributes(Reply& reply, const VectorBox& set, Node node);

// Each is defined at the end of its file, after the rows.
void add_change_commands(CommandTable& table);
void add_read_commands(CommandTable& table);
void add_search_commands(CommandTable& table);

}  // namespace rk::vector_set
