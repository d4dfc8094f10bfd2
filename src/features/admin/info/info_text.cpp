#include "features/admin/info/info_text.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "redkite/base/bytes.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/numbers.hpp"

namespace rk {
namespace {

constexpr std::string_view kLineEnd = "\r\n";

bool breaks_line(char c) { return c == '\r' || c == '\n'; }
bool breaks_name(char c) { return breaks_line(c) || c == ':' || c == '#'; }

// Appends a figure's name, a separator, its value and an ending, growing the string only once.
struct FigureWriter {
  void operator()(std::integral auto number) const { write(NumberText(number), ""); }

  void operator()(const Decimal& number) const {
    constexpr int kMostPlaces = 9;
    RK_CHECK(number.places <= kMostPlaces);
    char digits[std::numeric_limits<double>::max_exponent10 + 3 + kMostPlaces];
    const char* end =
        std::to_chars(digits, std::end(digits), number.value, std::chars_format::fixed, number.places).ptr;
    write({digits, end}, number.suffix);
  }

  void operator()(std::string_view text) const {
    write(text, "");
    const auto text_end = lines.end() - std::ssize(ending);
    std::replace_if(text_end - std::ssize(text), text_end, breaks_line, ' ');
  }

  void write(std::string_view value, std::string_view suffix) const {
    const size_t start = lines.size();
    lines.append(name.size() + 1 + value.size() + suffix.size() + ending.size(), separator);
    char* out = copy_bytes(lines.data() + start, name) + 1;
    copy_bytes(copy_bytes(copy_bytes(out, value), suffix), ending);
  }

  std::string& lines;
  std::string_view name;
  char separator;
  std::string_view ending;
};

}  // namespace

InfoText::InfoText(Argv section_names) : Info(section_names) {
  constexpr size_t kUsualOwnSections = 4;
  parts_.reserve(kTitles.size() + kUsualOwnSections);
  for (const std::string_view title : kTitles) parts_.push_back({title});
}

std::string& InfoText::lines_of(const Section& section) {
  constexpr size_t kUsualSectionBytes = 1000;
  size_t index = section.index;
  if (section.is_own()) {
    while (index < parts_.size() && parts_[index].title != section.title) ++index;
    if (index == parts_.size()) parts_.push_back({section.title});
  }
  std::string& lines = parts_[index].lines;
  if (lines.empty()) lines.reserve(kUsualSectionBytes);
  return lines;
}

[[gnu::flatten]] void InfoText::render(const Section& section, const Figure& figure) {
  std::visit(FigureWriter{lines_of(section), figure.name, ':', kLineEnd}, figure.value);
}

// "cmdstat_get:calls=1,usec=2"
void InfoText::render_row(const Section& section, const Subject& subject, std::span<const Figure> figures) {
  RK_CHECK(!figures.empty());
  std::string& lines = lines_of(section);
  lines.append(subject.prefix).append(subject.name);
  std::replace_if(lines.end() - std::ssize(subject.name), lines.end(), breaks_name, '_');
  lines += ':';
  for (const Figure& figure : figures) {
    const std::string_view ending = &figure == &figures.back() ? kLineEnd : ",";
    std::visit(FigureWriter{lines, figure.name, '=', ending}, figure.value);
  }
}

std::string InfoText::text() const {
  constexpr size_t kMostHeadingBytes = 32;
  size_t size = 0;
  for (const Part& part : parts_) size += kMostHeadingBytes + part.lines.size();
  std::string text;
  text.reserve(size);
  for (size_t index = 0; index < parts_.size(); ++index) {
    // Those of Redis's sections that are wanted have a heading even if they are empty.
    if (index < kRedisSectionCount && !wants(static_cast<RedisSection>(index))) continue;
    if (!text.empty()) text += kLineEnd;
    text.append("# ").append(parts_[index].title).append(kLineEnd).append(parts_[index].lines);
  }
  return text;
}

}  // namespace rk
