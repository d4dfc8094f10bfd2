#include "unit/features/persistence/values.hpp"

#include "redkite/base/bytes.hpp"

namespace rk::test {

std::string RandomValues::bytes(size_t size) {
  std::string text(size + sizeof(uint64_t), '\0');
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) store(&text[at], random_());
  text.resize(size);
  return text;
}

std::vector<std::string> RandomValues::command(std::string_view type, const std::string& key,
                                               size_t total_bytes, size_t member_bytes) {
  if (type == "string") return {"SET", key, bytes(total_bytes)};
  std::vector<std::string> words = {type == "hash"   ? "HSET"
                                    : type == "set"  ? "SADD"
                                    : type == "zset" ? "ZADD"
                                                     : "RPUSH",
                                    key};
  // XADD takes one entry at a time.
  if (type == "stream")
    words = {"EVAL", "for _, v in ipairs(ARGV) do redis.call('XADD', KEYS[1], '*', 'f', v) end", "1", key};
  for (size_t made = 0; made < total_bytes; made += member_bytes) {
    if (type == "hash" || type == "zset") words.push_back(std::to_string(random_() % 1'000'000'000));
    words.push_back(bytes(member_bytes));
  }
  return words;
}

}  // namespace rk::test
