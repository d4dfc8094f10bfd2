// What the JSON commands share. Their errors are Redis's, which has several for one fault and gives some of
// them no code.
//
// With a JSONPath, a command answers for each match, with null for a value of the wrong kind. With a legacy
// path it answers for one match, or fails.
#pragma once

#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/json/document.hpp"
#include "types/json/path/targets.hpp"
#include "types/json/text/parser.hpp"

namespace rk::json {

inline constexpr Module kModule{"ReJSON", 80800};
inline constexpr Group kGroup{.name = "json", .title = "JSON", .category = "json", .module = &kModule};

inline constexpr Error kNoKey{"ERR could not perform this operation on a key that doesn't exist"};
inline constexpr Error kNoPath{"ERR Path does not exist"};
inline constexpr Error kNoArray{"ERR Path does not exist or not an array"};
inline constexpr Error kNoInteger{"Couldn't parse as integer"};
inline constexpr Error kWantedString{"WRONGTYPE wrong type of path value - expected string"};
inline constexpr Error kNotOnResp2{"ERR FORMAT argument is not supported on RESP2"};
inline constexpr Error kBadReplyFormat{"ERR wrong reply format"};
inline constexpr Error kReplyTooLong{"ERR the JSON reply would exceed proto-max-bulk-len"};

Result<View<Document>> read_document(Call& call, std::string_view key);
Result<Edit<Document>> edit_document(Call& call, std::string_view key, const Event& event);
// The same for argument 1, which must exist.
Result<Edit<Document>> edit_existing(Call& call, const Event& event);

// The argument at this index, or else the legacy path of the root.
inline std::string_view path_or_root(const Call& call, size_t index) {
  return index < call.arg_count() ? call.arg(index) : ".";
}

// Gives nothing for a malformed path, since in some commands that simply has no match.
Result<std::optional<Path>> compile_leniently(std::string_view text);
Result<std::vector<Value>> all_matches(Value root, const Path& path);

// A path can match a value many times over, so a reply or a change could be far larger than the document.
size_t longest_reply(const Call& call, Value root);
Status check_reply_size(const Call& call, Value root, const std::vector<Value>& matches);
Status check_growth(const Call& call, Value root, const Targets& targets, size_t bytes_each);
Status check_document_size(size_t packed_bytes);
// For a value that is to go inside this many arrays and objects.
Status check_depth(size_t depth, const Parsed& parsed);

// Whether FORMAT EXPAND1 leaves it unexpanded.
inline bool is_shown_as_text(Value value) { return value.is_container() || value.is(Kind::kString); }
// As the nearest type of RESP3, with maps for objects.
void reply_expanded(Reply& reply, Value value);

// Each is defined at the end of its file, after the rows.
void add_get_commands(CommandTable& table);
void add_set_commands(CommandTable& table);
void add_question_commands(CommandTable& table);
void add_change_commands(CommandTable& table);

}  // namespace rk::json
