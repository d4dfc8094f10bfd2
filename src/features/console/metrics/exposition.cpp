#include "features/console/metrics/exposition.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"

namespace rk::console {
namespace {

// Prometheus drops a whole scrape over one byte that is not UTF-8.
bool needs_quoting(std::string_view value) {
  namespace utf = boost::locale::utf;
  if (value.starts_with('"') && value.ends_with('"'))
    return true;  // It could be another value's quoted form.
  for (const auto* next = value.begin(); next != value.end();) {
    const utf::code_point point = utf::utf_traits<char>::decode(next, value.end());
    if (point == utf::illegal || point == utf::incomplete || (point < ' ' && point != '\n')) return true;
  }
  return false;
}

void append_escaped(std::string& text, std::string_view value) {
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
}

}  // namespace

std::string labels(std::initializer_list<Label> all) {
  std::string text;
  for (const auto& [name, value] : all) {
    if (!text.empty()) text += ',';
    text.append(name).append("=\"");
    append_escaped(text, needs_quoting(value) ? quote(value) : value);
    text += '"';
  }
  return text;
}

void Exposition::Metric::add(double value, std::string_view labels, std::string_view suffix) {
  lines_.append(name_).append(suffix);
  if (!labels.empty()) lines_.append("{").append(labels).append("}");
  lines_.append(" ").append(NumberText(value).view()).append("\n");
}

Exposition::Metric& Exposition::metric(std::string_view name, std::string_view type, std::string_view help) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  auto& [stored_name, metric] = *by_name_.emplace(name, Metric()).first;
  metric.name_ = stored_name;
  metric.lines_ = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  return metric;
}

std::string Exposition::text() const {
  std::string text;
  for (const auto& [name, metric] : by_name_) text += metric.lines_;
  return text;
}

}  // namespace rk::console
