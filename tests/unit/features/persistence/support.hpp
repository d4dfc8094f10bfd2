// A started engine in a folder of its own, random commands, and a way to compare all of two engines' data.
#pragma once

#include <filesystem>
#include <map>
#include <random>
#include <string>

#include "conversation/conversation.hpp"
#include "conversation/garbage.hpp"

namespace rk::test {

inline constexpr size_t kMb = size_t{1} << 20;

using Files = std::map<std::filesystem::path, std::string>;

// The working directory, for as long as it lives.
class ScratchFolder {
 public:
  explicit ScratchFolder(const Files& files = {});
  ~ScratchFolder();

 private:
  std::filesystem::path previous_;
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);

// It takes no notice of other engines in its folder, so a second one sees what a crash of the first would
// leave.
class StartedEngine : public TestEngine {
 public:
  explicit StartedEngine(const std::string& settings = "");

  // Loads the files. Throws if they are refused.
  StartedEngine& start();
  // Lets time pass, also for the helper threads, until INFO has this line.
  void await(const std::string& info_line);
  size_t info_number(const std::string& name);
};

// Each key's type, deadline and content, by database and name.
std::map<std::string, std::string> content_of(Engine& engine);

class RandomCommands {
 public:
  explicit RandomCommands(unsigned seed) : random_(seed) {}

  // Thousands of small keys, and a large value of each type.
  void fill(TestEngine& engine);
  // Sometimes a transaction, a burst of new keys, eviction or a pause.
  void run_one(TestEngine& engine);
  unsigned below(unsigned bound) { return random_() % bound; }

 private:
  // "#N" becomes a number below N.
  std::string expand(std::string_view pattern);

  std::mt19937 random_;
};

}  // namespace rk::test
