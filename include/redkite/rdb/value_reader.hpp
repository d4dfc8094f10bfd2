// Turns the values of one file or payload into entries, each by its type's format.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "redkite/rdb/packed.hpp"
#include "redkite/rdb/value_format.hpp"
#include "redkite/storage/value_handle.hpp"

namespace rk::rdb {

class ValueReader {
 public:
  ValueReader(const ValueFormats& formats, Family family) : formats_(formats), family_(family) {}

  // The caller owns the entry. Null for an empty collection.
  Entry* read(Input& in, Code code, std::string_view key, UnixMs deadline) {
    key_ = key;
    deadline_ = deadline;
    const ValueFormat* format = formats_.for_code(family_, code);
    return format != nullptr ? format->load(*this, in, code) : read_unclaimed(in, code);
  }
  // What follows kHashTemplate: names of fields, to which later values refer by a number.
  void read_template(Input& in);

  // The rest is for ValueFormat::load.
  Family family() const { return family_; }
  std::string_view key() const { return key_; }
  UnixMs deadline() const { return deadline_; }
  unsigned module_version() const { return module_version_; }
  const std::vector<std::string>& template_names(uint64_t id) const;

  // Makes the entry, with its key and deadline, of whatever `fill` puts into an absent T.
  template <Value T>
  Entry* build(auto fill) const {
    Owned<T> value(key_);
    fill(*value);
    if (value->exists() && deadline_ != kNever) value->set_deadline(deadline_);
    return value.release();
  }
  // The elements of the packed container that comes next, until this is called again.
  const Texts& unpack(Input& in, Unpacker& unpacker);

  // Room that is kept from one value to the next.
  std::vector<Element> batch;

 private:
  Entry* read_unclaimed(Input& in, Code code);

  const ValueFormats& formats_;
  Family family_;
  std::string_view key_;
  UnixMs deadline_ = kNever;
  unsigned module_version_ = 0;
  Texts texts_;
  std::unordered_map<uint64_t, std::vector<std::string>> templates_;
};

// How many elements of `width` texts these are.
inline size_t count_of(const Texts& texts, size_t width) {
  require(texts.size() % width == 0, "a packed container ends inside an element");
  return texts.size() / width;
}

}  // namespace rk::rdb
