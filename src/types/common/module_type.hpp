// The descriptor of a type that Redis keeps in a module. It adds the framing, so that the type only has to
// write and read its items.
#pragma once

#include "redkite/keyspace/digest.hpp"
#include "redkite/keyspace/value_type.hpp"
#include "redkite/rdb/module.hpp"
#include "redkite/rdb/value_reader.hpp"

namespace rk {

template <Value T>
class ModuleType : public ValueType {
 public:
  explicit ModuleType(rdb::ModuleId id) : ModuleType(id, id.version) {}
  // For a type that writes an older encoding than the newest that it reads.
  ModuleType(rdb::ModuleId written, unsigned newest_version)
      : ValueType(T::kType, written.name, {.module = rdb::ModuleId{written.name, newest_version}}),
        written_(written) {}

  virtual void save_items(rdb::ModuleOutput& out, const T& value) const = 0;
  // Fills an absent value. Nobody vouches for the items, so check them with rdb::require.
  virtual void load_items(rdb::ModuleInput& in, T& value) const = 0;

  std::string_view encoding(const Entry& /*entry*/) const override { return "raw"; }

  // This one suits a type whose equal values always save alike.
  void digest(Digest& digest, const Entry& entry) const override {
    rdb::Output out(0);
    save(out, rdb::kModuleValue, entry);
    digest.append_number(Digest::kModule);
    digest.append(out.buffer.view());
  }

  rdb::Layout layout_for(const Entry& /*entry*/) const override { return {rdb::kModuleValue}; }

  void save(rdb::Output& out, rdb::Code /*code*/, const Entry& entry) const final {
    rdb::ModuleOutput items(out);
    items.begin(written_);
    save_items(items, *View<T>(&entry));
    items.end();
  }

  Entry* load(rdb::ValueReader& reader, rdb::Input& in, rdb::Code /*code*/) const final {
    return reader.build<T>([&](T& value) {
      rdb::ModuleInput items(in, reader.module_version());
      load_items(items, value);
      items.end();
    });
  }

 private:
  rdb::ModuleId written_;
};

}  // namespace rk
