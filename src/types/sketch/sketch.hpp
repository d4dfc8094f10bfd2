// What Bloom filters, cuckoo filters, count-min sketches and top-k lists are stored in: one run of bytes that
// changes in place. A short run lies in the key's entry. A long one is a LongString, so that a snapshot reads
// it in slices and copies only the pieces that change meanwhile. The bytes are not aligned.
#pragma once

#include "redkite/base/bytes.hpp"
#include "redkite/storage/value_handle.hpp"
#include "types/string/long_string.hpp"

namespace rk {

class Sketch : public ExtensionHandle {
 public:
  static constexpr bool kVanishesWhenEmpty = false;

  // A stretch of the bytes that files and SCANDUMP hold as it is.
  struct Run {
    size_t at;
    size_t size;
  };

  using ExtensionHandle::ExtensionHandle;

  std::string_view view() const { return boxed() ? box<LongString>().view() : bytes(); }
  void write(size_t at, std::string_view content) { change().write(at, content); }

 protected:
  // One change, of any number of writes. It dies when the sketch's size changes.
  class Change {
   public:
    Change(char* data, LongString* frozen) : data_(data), frozen_(frozen) {}

    template <class T>
    T get(size_t at) const {
      return load<T>(data_ + at);
    }
    template <class T>
    void put(size_t at, const T& value) {
      store(writable(at, sizeof value), value);
    }
    void write(size_t at, std::string_view content) { copy_bytes(writable(at, content.size()), content); }

   private:
    char* writable(size_t at, size_t size) {
      if (frozen_ != nullptr) [[unlikely]] {
        frozen_->change(at, at + size);
      }
      return data_ + at;
    }

    char* data_;
    LongString* frozen_;  // Null unless a snapshot is reading it.
  };

  template <class T>
  T get(size_t at) const {
    return load<T>(view().data() + at);
  }
  Change change() {
    if (!boxed()) return {change_bytes(), nullptr};
    auto& string = change_box<LongString>();
    return {string.change(0, 0).data(), string.is_frozen() ? &string : nullptr};
  }
  // Keeps the leading bytes, and pads with zeros.
  void set_size(size_t size);
};

}  // namespace rk
