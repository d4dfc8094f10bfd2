// The string type's descriptor and file format.

#include "redkite/engine/engine.hpp"
#include "redkite/keyspace/digest.hpp"
#include "redkite/rdb/sliced_value.hpp"
#include "redkite/rdb/value_reader.hpp"
#include "types/string/string.hpp"

namespace rk {
namespace {

constexpr rdb::Code kString{0};

class SlicedString final : public rdb::SlicedValue {
 public:
  explicit SlicedString(const Entry& entry) : frozen_(entry.box()->freeze()) {}

  bool write_some(rdb::Output& out) override {
    return frozen_->read_some([&](const Element& piece) {
      if (piece.name.size() == frozen_->size()) return out.string(piece.name);
      if (!started_) out.length(frozen_->size());
      started_ = true;
      out.buffer.append(piece.name);
    });
  }

 private:
  std::unique_ptr<Frozen> frozen_;
  bool started_ = false;
};

class StringType final : public ValueType {
 public:
  StringType() : ValueType(String::kType, "string", {.codes = {kString}}) {}

  std::string_view encoding(const Entry& entry) const override { return View<String>(&entry)->encoding(); }

  void digest(Digest& digest, const Entry& entry) const override {
    digest.append_number(Digest::kString);
    digest.append(View<String>(&entry)->view());
  }

  rdb::Layout layout_for(const Entry& /*entry*/) const override { return {kString}; }

  void save(rdb::Output& out, rdb::Code /*code*/, const Entry& entry) const override {
    out.string(View<String>(&entry)->view());
  }

  std::unique_ptr<rdb::SlicedValue> slice(rdb::Code /*code*/, const Entry& entry) const override {
    return std::make_unique<SlicedString>(entry);
  }

  Entry* load(rdb::ValueReader& reader, rdb::Input& in, rdb::Code /*code*/) const override {
    const std::string_view text = in.string();
    if (text.size() >= SharedBytes::kFewestBytes)
      return reader.build<String>([&](String& string) { string.assign(text); });
    // Most keys of most files come this way, so the entry is made directly.
    Entry* entry = Entry::make(reader.key(), text.size(), reader.deadline());
    copy_bytes(entry->value_data(), text);
    return entry;
  }
};

}  // namespace

// Each is defined at the end of its file, after the rows.
void add_counter_commands(CommandTable& table);
void add_lcs_command(CommandTable& table);
void add_string_commands(CommandTable& table);
void add_string_range_commands(CommandTable& table);

void install_strings(Engine& engine) {
  KeySizes::measure_with<String>();
  engine.keyspace.types.add(std::make_unique<StringType>());
  add_counter_commands(engine.commands);
  add_lcs_command(engine.commands);
  add_string_commands(engine.commands);
  add_string_range_commands(engine.commands);
}

}  // namespace rk
