// The part of a descriptor that lists, sets, sorted sets and hashes share: a record that is a head and then
// each element. A Writer is made from the code and the entry, and has write_head and write_element.
#pragma once

#include "redkite/keyspace/key_sizes.hpp"
#include "redkite/keyspace/value_type.hpp"
#include "redkite/rdb/sliced_value.hpp"
#include "redkite/storage/value_handle.hpp"

namespace rk {

// For a collection whose elements are just strings.
struct NameWriter {
  NameWriter(rdb::Code /*code*/, const Entry& /*entry*/) {}

  static void write_head(rdb::Output& out, size_t size) { out.length(size); }
  static void write_element(rdb::Output& out, const Element& element) { out.string(element.name); }
};

template <class Writer>
class SlicedCollection final : public rdb::SlicedValue {
 public:
  SlicedCollection(rdb::Code code, const Entry& entry)
      : writer_(code, entry), frozen_(entry.box()->freeze()) {}

  bool write_some(rdb::Output& out) override {
    if (!started_) writer_.write_head(out, frozen_->size());
    started_ = true;
    return frozen_->read_some([&](const Element& element) { writer_.write_element(out, element); });
  }

 private:
  Writer writer_;
  std::unique_ptr<Frozen> frozen_;
  bool started_ = false;
};

template <Value T, class Writer>
class CollectionType : public ValueType {
 public:
  CollectionType(std::string_view own_name, rdb::Claims loads)
      : ValueType(T::kType, own_name, std::move(loads)) {
    KeySizes::measure_with<T>();
  }

  std::string_view encoding(const Entry& entry) const override { return View<T>(&entry)->encoding(); }

  void save(rdb::Output& out, rdb::Code code, const Entry& entry) const override {
    const View<T> collection(&entry);
    const Writer writer(code, entry);
    writer.write_head(out, collection->size());
    collection->for_each([&](const Element& element) { writer.write_element(out, element); });
  }

  std::unique_ptr<rdb::SlicedValue> slice(rdb::Code code, const Entry& entry) const override {
    return std::make_unique<SlicedCollection<Writer>>(code, entry);
  }
};

}  // namespace rk
