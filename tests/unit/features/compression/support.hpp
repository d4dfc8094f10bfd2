#pragma once

#include <random>

#include "conversation/conversation.hpp"
#include "features/compression/compression.hpp"

namespace rk::test {

inline std::string noise(size_t number, size_t size = 400) {
  std::mt19937 random(number);
  std::string bytes(size, ' ');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

// About 400 bytes of JSON that a dictionary shrinks fourfold, and zstd alone much less. Each `kind` has its
// own words.
inline std::string record(size_t number, size_t kind = 0) {
  static const std::string letters = [] {
    std::string text = noise(0, 8000);
    for (char& letter : text) letter = static_cast<char>('a' + static_cast<uint8_t>(letter) % 26);
    return text;
  }();
  const auto word = [kind](size_t index) {
    return std::string_view(letters).substr(kind * 2000 + index * 9, 9);
  };
  std::minstd_rand random(number + 1);
  random.discard(3);
  std::string text = fmt::format(R"({{"id": {})", number);
  for (size_t field = 0; field < 14; ++field) {
    text.append(R"(, ")").append(word(field)).append(R"(": ")").append(word(100 + random() % 50));
    text.append(std::to_string(random() % 100)).push_back('"');
  }
  return text + "}";
}

class CompressionTest : public Conversation {
 protected:
  explicit CompressionTest(std::string_view settings = "--compression yes") : Conversation(settings) {}
  ~CompressionTest() override { zstd::allocator = std::malloc; }

  static std::string key(size_t number, std::string_view family = "user") {
    return fmt::format("{}:{}", family, number);
  }
  static std::string bulk(std::string_view text) { return fmt::format("\"{}\"", text); }

  // It does not keep the events and the journal, which would count as data.
  std::string set(const std::string& name, const std::string& value) {
    std::string reply = run_words({"SET", name, value});
    events();
    replicated();
    return reply;
  }
  void write_records(size_t first, size_t count, std::string_view family = "user", size_t kind = 0) {
    for (size_t i = first; i < first + count; ++i)
      ASSERT_EQ(set(key(i, family), record(i, kind)), "+OK") << i;
  }
  bool holds(const std::string& name, std::string_view value, int db = 0) {
    const Entry* entry = engine.keyspace.find_stored(db, name);
    return entry != nullptr && PlainEntry(*entry)->value() == value;
  }
  bool is_compressed(std::string_view name, int db = 0) {
    return engine.keyspace.find_stored(db, name)->compressed();
  }

  void limit_to_more(size_t bytes, std::string_view policy) {
    ASSERT_EQ(
        run(fmt::format("CONFIG SET maxmemory {} maxmemory-policy {}", memory::data_bytes() + bytes, policy)),
        "+OK");
  }
  // The clock is fake, but the helper thread takes real time.
  void finish_training() {
    engine.feature<compression::Compression>().compressor().trainer.wait_for_training(
        std::chrono::minutes(1));
  }
  void pass_seconds(int seconds) {
    for (int i = 0; i < seconds * 2; ++i) {
      advance(500);
      finish_training();
    }
  }
  void let_all_go_cold() { pass_seconds(70); }

  double figure(std::string_view name) {
    const std::string info = run("INFO");
    const size_t at = info.find(fmt::format("\n{}:", name));
    EXPECT_NE(at, std::string::npos) << name;
    return std::stod(info.substr(at + name.size() + 2));
  }
};

}  // namespace rk::test
