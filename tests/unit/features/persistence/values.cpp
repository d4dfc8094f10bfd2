#include "unit/features/persistence/values.hpp"

#include <map>

#include <fmt/format.h>

#include "redkite/base/bytes.hpp"

namespace rk::test {

std::string RandomValues::bytes(size_t size) {
  std::string text(size + sizeof(uint64_t), '\0');
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) store(&text[at], random_());
  text.resize(size);
  return text;
}

std::string RandomValues::letters(size_t size) {
  std::string text = bytes(size);
  for (char& letter : text) letter = static_cast<char>('a' + (letter & 15));
  return text;
}

std::vector<std::string> RandomValues::command(std::string_view type, const std::string& key,
                                               size_t total_bytes, size_t member_bytes) {
  const auto member = [&](size_t size) { return compressible_ ? letters(size) : bytes(size); };
  const std::string number_count = std::to_string(total_bytes / sizeof(double));
  if (type == "string") return {"SET", key, member(total_bytes)};
  if (type == "count-min") return {"CMS.INITBYDIM", key, number_count, "2"};
  if (type == "t-digest") return {"TDIGEST.CREATE", key};
  if (type == "series") {
    const char* script =
        "for i = 1, ARGV[1] do redis.call('TS.INCRBY', KEYS[1], math.random(), 'TIMESTAMP', "
        "(redis.pcall('TS.GET', KEYS[1])[1] or 0) + 1) end";
    return {"EVAL", script, "1", key, std::to_string(total_bytes / member_bytes + 1)};
  }
  if (type == "json") {
    std::string items = "0";
    while (items.size() < total_bytes) items += ",\"" + letters(member_bytes) + '"';
    return {"JSON.SET", key, "$", '[' + items + ']'};
  }
  static const std::map<std::string_view, std::string> kAdders = {
      {"hash", "HSET"}, {"set", "SADD"}, {"zset", "ZADD"}, {"list", "RPUSH"}, {"array", "ARINSERT"}};
  // These take one member at a time.
  static const std::map<std::string_view, std::string_view> kLoneAdders = {
      {"stream", "'XADD', KEYS[1], '*', 'f', v"},
      {"vectors", "'VADD', KEYS[1], 'VALUES', 2, v:byte(1), v:byte(2), v:sub(1, 9), 'EF', 4, 'SETATTR', v"}};
  std::vector<std::string> words;
  if (const auto lone = kLoneAdders.find(type); lone != kLoneAdders.end()) {
    words = {"EVAL", fmt::format("for _, v in ipairs(ARGV) do redis.call({}) end", lone->second), "1", key};
  } else {
    words = {kAdders.at(type), key};
  }
  for (size_t made = 0; made < total_bytes; made += member_bytes) {
    if (type == "hash" || type == "zset") words.push_back(std::to_string(random_() % 1'000'000'000));
    words.push_back(member(member_bytes));
  }
  return words;
}

}  // namespace rk::test
