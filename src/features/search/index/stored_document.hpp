// Reading the parts of a hash or JSON document.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "features/search/expression/value.hpp"
#include "features/search/schema/definition.hpp"
#include "redkite/base/function_ref.hpp"
#include "redkite/storage/compressed.hpp"
#include "redkite/storage/stored_text.hpp"
#include "types/json/path/path.hpp"

namespace rk::search {

// Names a part of each document: a field of the schema, a field of a hash, or a JSON path. It dies with any
// change to the schema.
class Selector {
 public:
  // `name` has no leading @.
  Selector(const Definition& definition, std::string_view name);
  // This one is never taken for the name of a field, so it means the same whatever the schema gains.
  static Selector at_path(const Definition& definition, std::string_view path) {
    return {definition.source, nullptr, path};
  }

  const Field* field() const { return field_; }  // Null if the schema has no such field.
  const std::string& path() const { return path_; }
  // Null for a hash, or if the text is no path.
  const json::Path* json_path() const { return json_path_ ? &*json_path_ : nullptr; }

 private:
  Selector(Source source, const Field* field, std::string_view name);

  const Field* field_;
  std::string path_;
  std::optional<json::Path> json_path_;
};

// How a reply shows what a JSON path finds.
enum class JsonForm : uint8_t {
  kFirstMatch,  // Dialects 1 and 2. An array or object is JSON text.
  kAllMatches,  // From dialect 3 on: the JSON text of an array.
  kExpanded,    // FORMAT EXPAND: arrays and maps of the protocol.
};

// Reading it is no use of the key. It dies with the next change to the keyspace.
class StoredDocument {
 public:
  using Arena = expression::Arena;
  using Value = expression::Value;

  // It passes over the fields of a hash whose deadline is before `now`.
  explicit StoredDocument(const Entry& stored, UnixMs now = INT64_MIN) : entry_(stored), now_(now) {}

  const Entry& entry() const { return *entry_; }
  bool is_json() const;
  std::optional<StoredText> hash_field(std::string_view name) const;
  json::Value json_root() const;

  // The value points into this object or the arena. A numeric field of a hash gives a number.
  Value value_of(const Selector& selector, JsonForm form, Arena& arena) const;
  // Every field of a hash, or the whole JSON document under the name `$`. Both last only for the visit.
  void for_each_part(JsonForm form, Arena& arena,
                     FunctionRef<void(std::string_view name, Value)> visit) const;

 private:
  PlainEntry entry_;
  UnixMs now_;
};

// A path can name one value any number of times, so its matches may add up to only this much.
size_t most_match_bytes(json::Value root);

}  // namespace rk::search
