#include "types/json/commands/common.hpp"

#include "redkite/config/config.hpp"
#include "types/json/stored/packed.hpp"
#include "types/json/text/strings.hpp"

namespace rk::json {
namespace {

constexpr Error kOtherType{"Existing key has wrong Redis type"};

size_t longest_bulk(const Call& call) { return *call.config().proto_max_bulk_len; }

}  // namespace

Result<View<Document>> read_document(Call& call, std::string_view key) {
  auto document = call.read<Document>(key);
  if (!document.ok()) return kOtherType;
  return document;
}

Result<Edit<Document>> edit_document(Call& call, std::string_view key, const Event& event) {
  auto document = call.edit<Document>(key, event);
  if (!document.ok()) return kOtherType;
  return document;
}

Result<Edit<Document>> edit_existing(Call& call, const Event& event) {
  auto document = edit_document(call, call.arg(1), event);
  if (document.ok() && !document->exists()) return kNoKey;
  return document;
}

Result<std::optional<Path>> compile_leniently(std::string_view text) {
  Result<Path> path = Path::compile(text);
  if (path.ok()) return path.take();
  if (Path::is_syntax_error(path.status())) return std::optional<Path>();
  return path.status();
}

Result<std::vector<Value>> all_matches(Value root, const Path& path) {
  std::vector<Value> matches;
  RK_TRY(path.for_each_match(root, [&](Value match) { matches.push_back(match); }));
  return matches;
}

size_t longest_reply(const Call& call, Value root) {
  // The document itself can always be read. A float of five bytes may be printed as 24.
  constexpr size_t kMostTextPerByte = 5;
  return longest_bulk(call) + kMostTextPerByte * root.document_bytes();
}

Status check_reply_size(const Call& call, Value root, const std::vector<Value>& matches) {
  if (matches.size() <= 1) return kOk;
  size_t bytes = 0;
  for (const Value match : matches) {
    bytes += match.packed_bytes();
    if (bytes > longest_reply(call, root)) return kReplyTooLong;
  }
  return kOk;
}

Status check_growth(const Call& call, Value root, const Targets& targets, size_t bytes_each) {
  static constexpr Error kTooMuch{"ERR the JSON command would add more than proto-max-bulk-len"};
  const size_t added_bytes = targets.size() * bytes_each;
  if (targets.size() > 1 && added_bytes > longest_bulk(call)) return kTooMuch;
  return added_bytes == 0 ? Status(kOk) : check_document_size(root.document_bytes() + added_bytes);
}

Status check_document_size(size_t packed_bytes) {
  static constexpr Error kTooLarge{"ERR a JSON document may have at most 400 MB"};
  return packed_bytes > kMostDocumentBytes ? kTooLarge : Status(kOk);
}

Status check_depth(size_t depth, const Parsed& parsed) {
  static constexpr Error kTooDeep{"ERR recursion limit exceeded"};
  return depth + parsed.depth > kDeepestNesting ? kTooDeep : Status(kOk);
}

void reply_expanded(Reply& reply, Value value) {
  std::string room;
  const Kind kind = value.kind();
  if (value.is_container()) {
    reply.header(kind == Kind::kObject ? Reply::Shape::kMap : Reply::Shape::kArray, value.size());
    for (Items items(value); items.next();) {
      if (kind == Kind::kObject) reply.bulk(unquoted(items.name(), room));
      reply_expanded(reply, items.value());
    }
  } else if (value.is_number()) {
    const std::optional<int64_t> integer = value.as_integer();
    if (integer) {
      reply.integer(*integer);
    } else {
      reply.real(value.as_double());
    }
  } else if (kind == Kind::kString) {
    reply.bulk(value.as_text(room));
  } else if (kind == Kind::kBoolean) {
    reply.boolean(value.as_bool());
  } else {
    reply.null();
  }
}

}  // namespace rk::json
