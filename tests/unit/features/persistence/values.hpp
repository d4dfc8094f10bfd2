// Commands that make a value of any type and size, out of bytes that do not compress unless asked.
#pragma once

#include <array>
#include <random>
#include <string>
#include <vector>

namespace rk::test {

class RandomValues {
 public:
  static constexpr std::array kTypes = {"string", "hash", "set", "zset", "list", "stream"};
  static constexpr std::array kRedis8Types = {"array", "json", "series", "vectors", "count-min", "t-digest"};

  explicit RandomValues(unsigned seed, bool compressible = false)
      : random_(seed), compressible_(compressible) {}

  // Adds about `total_bytes` to the key, in members of `member_bytes`. A string or a document is
  // replaced, and a sketch is only made.
  std::vector<std::string> command(std::string_view type, const std::string& key, size_t total_bytes,
                                   size_t member_bytes);

 private:
  std::string bytes(size_t size);
  std::string letters(size_t size);

  std::mt19937_64 random_;
  bool compressible_;
};

}  // namespace rk::test
