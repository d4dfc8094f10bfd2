// From a path's text to its steps. Spaces may stand between any two tokens.

#include <algorithm>
#include <charconv>

#include "types/json/path/filter.hpp"
#include "types/json/path/path.hpp"
#include "types/json/stored/packed.hpp"
#include "types/json/text/parser.hpp"
#include "types/json/text/strings.hpp"
#include "types/json/text/syntax.hpp"

namespace rk::json {
namespace {

// The letters of a name that needs no quotes.
constexpr auto kIsBare = [] {
  std::array<bool, 256> is_bare{};
  for (const uint8_t letter : std::string_view("#$%+-/:^_`~0123456789")) is_bare[letter] = true;
  for (size_t i = 0; i < 26; ++i) is_bare['a' + i] = is_bare['A' + i] = true;
  return is_bare;
}();

// Each comes before any that it starts with.
constexpr std::pair<std::string_view, Filter::Test> kComparisons[] = {
    {"==", Filter::Test::kEqual},       {"!=", Filter::Test::kNotEqual},
    {"<=", Filter::Test::kLessOrEqual}, {">=", Filter::Test::kGreaterOrEqual},
    {"<", Filter::Test::kLess},         {">", Filter::Test::kGreater},
    {"=~", Filter::Test::kMatches}};

class PathCompiler {
 public:
  explicit PathCompiler(std::string_view text) : text_(text), rest_(text) {}

  Status compile(std::vector<Step>& steps) {
    if (text_ == ".") return kOk;
    if (!Path::is_legacy(text_)) {
      rest_.remove_prefix(1);
    } else if (!text_.starts_with('.')) {
      RK_TRY(add_step_after_dot(steps));
    }
    RK_TRY(add_steps(steps));
    return rest_.empty() ? Status(kOk) : expected("'.' or '['");
  }

 private:
  Status expected(std::string_view what) const {
    return fail("Error occurred at position {}, expected {}", text_.size() - rest_.size(), what);
  }
  bool comes(std::string_view token) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_.starts_with(token);
  }
  bool take(std::string_view token) {
    const bool taken = comes(token);
    if (taken) rest_.remove_prefix(token.size());
    return taken;
  }
  std::string_view take_bytes(size_t count) {
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  bool comes_string() { return comes("'") || comes("\""); }
  size_t count_digits(size_t from) const {
    return std::min(rest_.find_first_not_of("0123456789", from), rest_.size()) - from;
  }

  Status count_step() {
    static constexpr Error kTooManySteps{"ERR a JSON path may have at most 512 steps and conditions"};
    return ++step_count_ > Path::kMostSteps ? kTooManySteps : Status(kOk);
  }

  Status add_steps(std::vector<Step>& steps) {
    while (comes(".") || comes("[")) {
      if (take("..")) {
        steps.emplace_back(step::Descendants{});
      } else {
        take(".");
      }
      RK_TRY(add_step_after_dot(steps));
    }
    return kOk;
  }

  Status add_step_after_dot(std::vector<Step>& steps) {
    constexpr size_t kUsualSteps = 4;
    steps.reserve(kUsualSteps);
    RK_TRY(count_step());
    if (!take("[")) return add_bare_step(steps) ? Status(kOk) : expected("a name, '*' or '['");
    steps.push_back(RK_TRY(bracketed_step()));
    return take("]") ? Status(kOk) : expected("']'");
  }

  bool add_bare_step(std::vector<Step>& steps) {
    if (take("*")) {
      steps.emplace_back(step::Children{});
      return true;
    }
    const size_t size =
        std::ranges::find_if(rest_, [](uint8_t letter) { return !kIsBare[letter]; }) - rest_.begin();
    if (size == 0) return false;
    std::string& name = std::get<step::Name>(steps.emplace_back(step::Name{std::string(size + 2, '"')})).name;
    take_bytes(size).copy(&name[1], size);
    return true;
  }

  Result<Step> bracketed_step() {
    if (take("*")) return step::Children{};
    if (take("?")) return step::Children{std::make_shared<Filter>(RK_TRY(condition()))};
    if (comes_string()) return one_or_more(step::Name{RK_TRY(string())}, [this] { return string(); });
    const std::optional<int64_t> first = take_integer();
    if (take(":")) return slice(first);
    if (!first) return expected("a quoted name, an index, a slice, '*' or '?'");
    return one_or_more(step::Index{*first}, [this]() -> Result<int64_t> {
      if (const std::optional<int64_t> index = take_integer()) return *index;
      return expected("an index");
    });
  }

  template <class Choice>
  Result<Step> one_or_more(Choice first, auto read_another) {
    if (!comes(",")) return first;
    step::Union all{{first}};
    while (take(",")) all.choices.emplace_back(Choice{RK_TRY(read_another())});
    return all;
  }

  Result<Step> slice(std::optional<int64_t> first) {
    step::Slice slice{first.value_or(0), take_integer().value_or(INT64_MAX)};
    if (take(":")) slice.stride = take_integer().value_or(1);
    if (slice.stride <= 0) return expected("a slice's step to be above zero");
    return slice;
  }

  // Of the integer that comes next, or zero.
  size_t integer_size() {
    const size_t sign = comes("-") ? 1 : 0;
    const size_t digits = rest_.substr(sign).starts_with('0') ? 1 : count_digits(sign);
    return digits == 0 ? 0 : sign + digits;
  }

  // One that is too large becomes the largest.
  std::optional<int64_t> take_integer() {
    const std::string_view digits = take_bytes(integer_size());
    if (digits.empty()) return std::nullopt;
    int64_t integer = digits[0] == '-' ? INT64_MIN : INT64_MAX;
    std::from_chars(digits.data(), end_of(digits), integer);
    return integer;
  }

  // Gives it quoted as in a document. Only the quote itself and a backslash can be escaped.
  Result<std::string> string() {
    if (!comes_string()) return expected("a quoted name");
    const char quote = take_bytes(1)[0];
    std::string text;
    while (!rest_.starts_with(quote)) {
      if (rest_.starts_with('\\')) {
        rest_.remove_prefix(1);
        if (!rest_.starts_with(quote) && !rest_.starts_with('\\')) return expected("a quote or a backslash");
      }
      if (rest_.empty()) return expected("a closing quote");
      text += take_bytes(1);
    }
    rest_.remove_prefix(1);
    return quoted(text);
  }

  Result<Filter> condition() {
    static constexpr Error kTooDeep{
        "ERR a JSON path may have at most 32 filters or brackets inside one another"};
    if (++depth_ > Path::kDeepestFilter) return kTooDeep;
    Filter any{Filter::Test::kAnyOf};
    do {
      Filter all{Filter::Test::kAllOf};
      do {
        all.parts.push_back(RK_TRY(comparison()));
      } while (take("&&"));
      any.parts.push_back(std::move(all.parts.size() == 1 ? all.parts[0] : all));
    } while (take("||"));
    --depth_;
    return std::move(any.parts.size() == 1 ? any.parts[0] : any);
  }

  Result<Filter> comparison() {
    if (take("(")) {
      Filter inner = RK_TRY(condition());
      if (!take(")")) return expected("')'");
      return inner;
    }
    RK_TRY(count_step());
    Filter filter{.test = Filter::Test::kExists, .left = RK_TRY(term())};
    const auto* found =
        std::ranges::find_if(kComparisons, [this](const auto& row) { return take(row.first); });
    if (found == std::end(kComparisons)) return filter;
    filter.test = found->second;
    filter.right = RK_TRY(term());
    if (filter.test == Filter::Test::kMatches && filter.right.literal.starts_with('"')) {
      std::string room;
      filter.pattern.emplace(unquoted(filter.right.literal, room));
    }
    return filter;
  }

  Result<Term> term() {
    if (comes("@") || comes("$")) {
      Term path{take_bytes(1) == "@" ? Term::Source::kCurrent : Term::Source::kRoot};
      add_bare_step(path.steps);
      RK_TRY(add_steps(path.steps));
      return path;
    }
    if (comes_string()) return Term{.literal = RK_TRY(string())};
    for (const char* word : {"true", "false", "null"}) {
      if (take(word)) return Term{.literal = word};
    }
    size_t size = integer_size();
    if (size == 0) return expected("'@', '$', a number, a string, true, false or null");
    if (rest_.substr(size).starts_with('.') && count_digits(size + 1) > 0) size += 1 + count_digits(size + 1);
    return Term{.literal = RK_TRY(parse(take_bytes(size), "ERR ")).packed};
  }

  std::string_view text_;
  std::string_view rest_;
  size_t step_count_ = 0;
  size_t depth_ = 0;
};

}  // namespace

Result<Path> Path::compile(std::string_view text) {
  static constexpr Error kTooLong{"ERR a JSON path may have at most 64 KB"};
  if (text.size() > kLongestText) return kTooLong;
  RK_TRY(check_utf8(text));
  Path path;
  path.is_legacy_ = is_legacy(text);
  RK_TRY(PathCompiler(text).compile(path.steps_));
  return path;
}

bool Path::is_definite() const {
  return std::ranges::all_of(steps_, [](const Step& step) {
    return std::holds_alternative<step::Name>(step) || std::holds_alternative<step::Index>(step);
  });
}

Path Path::parent() const {
  Path parent = *this;
  parent.steps_.pop_back();
  return parent;
}

}  // namespace rk::json
