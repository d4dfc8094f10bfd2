#include "redkite/config/conf_text.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/words.hpp"
#include "redkite/base/system_call.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

struct OpenFile {
  ~OpenFile() { close(descriptor); }
  int descriptor;
};

}  // namespace

std::string read_text_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category());
  return {std::istreambuf_iterator<char>(file), {}};  // A failed read throws ios::failure, a system_error.
}

void replace_text_file(const std::string& name, std::string_view text) {
  const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(name));
  std::string temporary = path.string() + ".XXXXXX";
  const OpenFile file{checked(mkostemp(temporary.data(), O_CLOEXEC))};
  try {
    // The file holds passwords. If it cannot keep its owner and group, it stays private to ours.
    struct stat old = {};
    if (stat(path.c_str(), &old) == 0 && fchown(file.descriptor, old.st_uid, old.st_gid) == 0) {
      checked(fchmod(file.descriptor, old.st_mode & 0777));
    }
    while (!text.empty()) text.remove_prefix(checked(write(file.descriptor, text.data(), text.size())));
    checked(fsync(file.descriptor));
    std::filesystem::rename(temporary, path);
  } catch (const std::system_error&) {
    unlink(temporary.c_str());
    throw;
  }
  const OpenFile folder{checked(open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC))};
  checked(fsync(folder.descriptor));
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1);
    const size_t length = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    lines.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return lines;
}

std::optional<Words> directive_words(std::string_view line) {
  line = without_byte_order_mark(line);
  const size_t start = line.find_first_not_of(" \t");
  if (start == std::string_view::npos || line[start] == '#') return Words{};
  auto words = split_words(line);
  if (words && !words->empty()) words->front() = lowercase(words->front());
  return words;
}

std::string directive_line(const AnySetting& setting) {
  const std::string value = setting.print();
  const auto is_plain = [](std::string_view word) { return quote_if_needed(word) == word; };
  const bool as_words =
      setting.has(kManyWords) && !value.empty() && std::ranges::all_of(split_at(value, " "), is_plain);
  return std::string(setting.name()) + ' ' + (as_words ? value : quote_if_needed(value));
}

}  // namespace rk
