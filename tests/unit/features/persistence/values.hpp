// Commands that make a value of any type and size, out of bytes that do not compress.
#pragma once

#include <array>
#include <random>
#include <string>
#include <vector>

namespace rk::test {

class RandomValues {
 public:
  static constexpr std::array kTypes = {"string", "hash", "set", "zset", "list", "stream"};

  explicit RandomValues(unsigned seed) : random_(seed) {}

  // Adds about `total_bytes` to the key, in members of `member_bytes`. A string is replaced.
  std::vector<std::string> command(std::string_view type, const std::string& key, size_t total_bytes,
                                   size_t member_bytes);

 private:
  std::string bytes(size_t size);

  std::mt19937_64 random_;
};

}  // namespace rk::test
