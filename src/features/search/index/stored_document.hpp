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

namespace rk {
class Reply;
}

namespace rk::search {

// Names a part of each document: a field of the schema, a field of a hash, or a JSON path. It dies with any
// change to the schema.
class Selector {
 public:
  // `name` has no leading @.
  Selector(const Definition& definition, std::string_view name);

  const Field* field() const { return field_; }  // Null if the schema has no such field.
  const std::string& path() const { return path_; }
  // Null for a hash, or if the text is no path.
  const json::Path* json_path() const { return json_path_ ? &*json_path_ : nullptr; }

 private:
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

  explicit StoredDocument(const Entry& stored) : entry_(stored) {}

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
};

// Numbers are texts, unless the form is kExpanded.
void reply_value(Reply& reply, expression::Value value, JsonForm form);

}  // namespace rk::search
