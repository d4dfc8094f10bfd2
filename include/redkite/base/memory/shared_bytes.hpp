// A long run of stored bytes that replies can borrow instead of copying it.
#pragma once

#include <cstddef>
#include <string_view>

#include "redkite/base/memory/shared.hpp"

namespace rk {

class SharedBytes final : public Shareable {
 public:
  // Shorter strings are cheaper to copy.
  static constexpr size_t kFewestBytes = size_t{128} * 1024;
  static constexpr memory::Transient kWhenOnlyLent = memory::Transient::kBuffers;

  // A loan that keeps `bytes` valid and unchanged, if they lie within a SharedBytes; otherwise an empty one.
  // So whoever is handed a plain view can borrow it, and handlers need not know how a value is stored.
  static Loan<SharedBytes> borrow(std::string_view bytes);

  // The caller fills in the bytes.
  explicit SharedBytes(size_t size);
  SharedBytes(const SharedBytes& other);
  ~SharedBytes();

  std::string_view view() const { return {data_, size_}; }
  char* data() { return data_; }
  // Keeps the leading bytes, which may move.
  void resize(size_t size);
  size_t memory_bytes() const;

 private:
  char* data_;
  size_t size_;
};

}  // namespace rk
