#include "features/persistence/aof/manifest.hpp"

#include <algorithm>
#include <map>

#include <fcntl.h>
#include <fmt/format.h>

#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

constexpr std::string_view kHoldsDumpNote = "# redkite-holds-dump ";
constexpr std::string_view kOutdatedNote = "# redkite-outdated";

void add_note(Manifest::Notes& notes, std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.starts_with(kHoldsDumpNote)) notes.holds_dump = line.substr(kHoldsDumpNote.size());
  notes.outdated |= line == kOutdatedNote;
}

// Returns what is wrong with the line, if anything.
std::string_view add_line(Manifest& manifest, std::string_view line) {
  const auto words = split_words(line);
  if (!words || words->size() % 2 != 0) return "it is not made of pairs of words";
  if (words->empty()) return "";
  std::map<std::string, std::string> pairs;
  for (size_t i = 0; i < words->size(); i += 2) pairs[lowercase((*words)[i])] = (*words)[i + 1];

  const Manifest::Part part{pairs["file"], to_integer(pairs["seq"]).value_or(0)};
  if (part.name.empty() || part.name.find('/') != std::string::npos) return "it names no file in this folder";
  if (part.sequence <= 0 || part.sequence == INT64_MAX) return "it has no sequence number";
  if (pairs["type"] == "b") {
    if (manifest.base) return "it names a second base";
    manifest.base = part;
  } else if (pairs["type"] == "i") {
    if (!manifest.increments.empty() && manifest.increments.back().sequence >= part.sequence) {
      return "its sequence number does not rise";
    }
    manifest.increments.push_back(part);
  } else if (pairs["type"] == "h") {
    manifest.history.push_back(part);
  } else {
    return "its type is unknown";
  }
  return "";
}

std::string line_for(const Manifest::Part& part, char type) {
  const bool is_plain =
      std::ranges::all_of(part.name, [](char c) { return c > '\'' && c <= '~' && c != '\\'; });
  return fmt::format("file {} seq {} type {}\n", is_plain ? part.name : quote(part.name), part.sequence,
                     type);
}

}  // namespace

Manifest Manifest::read(const Disk& disk, const Path& path) {
  const MappedFile file(disk, path);
  std::string_view rest = without_byte_order_mark(file.bytes());
  Manifest manifest;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.starts_with('#')) {
      add_note(manifest.notes, line);
    } else if (const std::string_view fault = add_line(manifest, line); !fault.empty()) {
      throw std::runtime_error(fmt::format("{}: line {}: {}", path.string(), number, fault));
    }
  }
  if (!manifest.base && manifest.increments.empty()) {
    throw std::runtime_error(fmt::format("{}: it lists no files", path.string()));
  }
  return manifest;
}

Path Manifest::draft_path(const Path& path) {
  return path.parent_path() / ("temp-" + path.filename().string());
}

std::string Manifest::text() const {
  std::string text = base ? line_for(*base, 'b') : "";
  for (const Part& part : history) text += line_for(part, 'h');
  for (const Part& part : increments) text += line_for(part, 'i');
  if (!notes.holds_dump.empty()) text += fmt::format("{}{}\n", kHoldsDumpNote, notes.holds_dump);
  if (notes.outdated) text += fmt::format("{}\n", kOutdatedNote);
  return text;
}

void Manifest::write(const Disk& disk, const Path& path) const {
  File file(disk, draft_path(path), O_WRONLY | O_CREAT | O_TRUNC);
  file.write(text());
  file.publish_as(path);
}

std::vector<Path> Manifest::files_in(const Path& folder) const {
  std::vector<Path> files;
  if (base) files.push_back(folder / base->name);
  for (const Part& part : increments) files.push_back(folder / part.name);
  return files;
}

Manifest::Part Manifest::next_base(std::string_view stem) const {
  const int64_t sequence = base ? base->sequence + 1 : 1;
  return {fmt::format("{}.{}.base.rdb", stem, sequence), sequence};
}

Manifest::Part Manifest::next_increment(std::string_view stem) const {
  const int64_t sequence = increments.empty() ? 1 : increments.back().sequence + 1;
  return {fmt::format("{}.{}.incr.aof", stem, sequence), sequence};
}

}  // namespace rk
