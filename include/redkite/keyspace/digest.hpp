// The checksum of DEBUG DIGEST. It gives what Redis gives for the same data, so that the two can be compared.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "redkite/base/time.hpp"

namespace rk {

class Digest {
 public:
  // Redis's numbers for its types.
  enum TypeNumber : uint8_t { kString, kList, kSet, kSortedSet, kHash, kModule, kStream };

  // The order of these calls makes no difference.
  void add(std::string_view bytes);
  void add_pair(std::string_view name, std::string_view value, UnixMs deadline = kNever);
  // The order of these does.
  void append(std::string_view bytes);
  void append_number(uint32_t number);

  std::string_view view() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }
  std::string hex() const;

 private:
  using Sha1 = std::array<unsigned char, 20>;

  static Sha1 sha1(std::string_view bytes);

  Sha1 bytes_{};
};

}  // namespace rk
