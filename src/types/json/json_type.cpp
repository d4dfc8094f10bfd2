// The JSON type's descriptor, and how it is saved.

#include "redkite/base/memory/scratch.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/rdb/sliced_value.hpp"
#include "types/common/module_type.hpp"
#include "types/json/commands/common.hpp"
#include "types/json/encodings.hpp"
#include "types/json/stored/packed.hpp"
#include "types/json/stored/tree.hpp"
#include "types/json/text/printer.hpp"

namespace rk::json {
namespace {

// Redis Stack and Valkey read the text too, but not what Redis 8.8 writes.
constexpr rdb::ModuleId kWritten{"ReJSON-RL", kTextEncoding};

// The text's length comes before the text, so the document is printed twice: first only to measure it.
class SlicedDocument final : public rdb::SlicedValue {
 public:
  explicit SlicedDocument(const Tree& tree) {
    tree.for_each_span([this](const Tree::Chunk* chunk, std::string_view bytes) {
      // Only a long string makes a long span. If that is a name, a float may follow, and must stay whole.
      while (!bytes.empty()) {
        const size_t size = bytes.size() > 2 * Frozen::kSliceBytes ? Frozen::kSliceBytes : bytes.size();
        spans_.push_back({chunk == nullptr ? Loan<Tree::Chunk>() : Loan(*chunk), bytes.substr(0, size)});
        bytes.remove_prefix(size);
      }
    });
  }

  bool write_some(rdb::Output& out) override {
    rdb::ModuleOutput items(out);
    std::string text;
    for (; next_ < spans_.size() && text.size() < Frozen::kSliceBytes; ++next_) {
      append_printed(text, spans_[next_].bytes);
      if (is_measured_) spans_[next_].loan = {};
    }
    const bool at_end = next_ == spans_.size();
    if (is_measured_) {
      out.buffer.append(text);
      if (at_end) items.end();
      return !at_end;
    }
    text_bytes_ += text.size();
    if (at_end) {
      items.begin(kWritten);
      items.begin_string(text_bytes_);
      is_measured_ = true;
      next_ = 0;
    }
    return true;
  }

 private:
  struct Span {
    Loan<Tree::Chunk> loan;
    std::string_view bytes;
  };

  memory::TransientVector<Span> spans_;
  size_t next_ = 0;
  size_t text_bytes_ = 0;
  bool is_measured_ = false;
};

class DocumentType final : public ModuleType<Document> {
 public:
  DocumentType() : ModuleType(kWritten, kCborEncoding) {}

  void save_items(rdb::ModuleOutput& out, const Document& document) const override {
    out.string(to_json(document.root()));
  }
  void load_items(rdb::ModuleInput& in, Document& document) const override {
    document.assign(read_encoded(in));
  }

  std::unique_ptr<rdb::SlicedValue> slice(rdb::Code code, const Entry& entry) const override {
    if (!entry.boxed()) return ModuleType::slice(code, entry);
    return std::make_unique<SlicedDocument>(*View<Document>(&entry)->tree());
  }

  // Redis leaves a document's content out of its digest.
  void digest(Digest& digest, const Entry& /*entry*/) const override {
    digest.append_number(Digest::kModule);
  }
};

}  // namespace
}  // namespace rk::json

namespace rk {

void install_json(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<json::DocumentType>());
  json::add_get_commands(engine.commands);
  json::add_set_commands(engine.commands);
  json::add_question_commands(engine.commands);
  json::add_change_commands(engine.commands);
}

}  // namespace rk
