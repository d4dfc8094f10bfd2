// The handle of a JSON key. A small document is its packed form (stored/packed.hpp), inside the entry. A
// large one is a Tree.
//
//   const auto document = RK_TRY(call.read<json::Document>(key));
//   if (document.exists()) use(document->root());
#pragma once

#include "redkite/storage/compressed.hpp"
#include "redkite/storage/value_handle.hpp"
#include "types/json/value.hpp"

namespace rk::json {

class Document : public ExtensionHandle {
 public:
  static constexpr Type kType = extension_type(0);
  static constexpr bool kVanishesWhenEmpty = false;
  static constexpr size_t kMostInlineBytes = 8000;
  using ExtensionHandle::ExtensionHandle;

  // The key must exist.
  Value root() const;
  // Null for a small document.
  const Tree* tree() const;

  // New content is in the packed form, and must not lie in the document. A Value that is passed in must be
  // one of this document's, and like all the others it dies with the change.
  void assign(std::string_view packed);
  void replace(Value target, std::string_view packed);
  // `more` is a packed string.
  void extend_string(Value string, std::string_view more);
  void insert_elements(Value array, size_t index, std::string_view run);
  void erase_element(Value array, size_t index);
  void keep_elements(Value array, size_t first, size_t count);
  // The object must not have this quoted name yet.
  void add_member(Value object, std::string_view name, std::string_view packed);
  // The object must have it. As in Redis, the last member takes its place.
  void erase_member(Value object, std::string_view name);
  // For a command that counts as a write even if it leaves everything as it was.
  void count_as_changed() { change_bytes(); }

 private:
  // `removed` lies in the same block as `near`.
  void splice_at(Value near, std::string_view removed, std::string_view added);
  void change_tree(FunctionRef<void(Tree&)> change);
};

// Reads the document of an entry that was taken straight from a table or from a signal of the keyspace, and
// so may be compressed. That is no use of the key. The entry must be of Document::kType.
class StoredDocument {
 public:
  explicit StoredDocument(const Entry& entry) : plain_(entry) {}

  // It dies with this object.
  Value root() const { return View<Document>(&*plain_)->root(); }

 private:
  PlainEntry plain_;
};

}  // namespace rk::json
