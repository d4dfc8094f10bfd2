// ARGREP, which finds the elements of an array whose values pass some tests.

#include <cstring>

#include "redkite/base/memory/scratch.hpp"
#include "types/array/commands.hpp"
#include "types/array/regex.hpp"

namespace rk::arrays {
namespace {

struct Predicate {
  enum Kind { kExact, kMatch, kGlob, kRegex };

  Kind kind;
  std::string_view pattern;
  std::string lowered_pattern;  // For kMatch with NOCASE.
  Regex regex;
};

struct Grep {
  std::vector<Predicate> predicates;
  bool needs_all = false;
  bool with_values = false;
  LetterCase letters = LetterCase::kExact;
  size_t limit = SIZE_MAX;
};

// Stands for `+`, which is the highest index in use.
constexpr uint64_t kArrayEnd = kLastIndex + 1;

Result<uint64_t> parse_bound(std::string_view text) {
  if (text == "-") return uint64_t{0};
  if (text == "+") return kArrayEnd;
  return parse_index(text);
}

Status add_predicate(Grep& grep, Predicate::Kind kind, std::string_view pattern) {
  static constexpr Error kTooMany{"ERR too many predicates, maximum is 250"};
  static constexpr Error kTooLong{"ERR regular expression is too long, maximum is 2048 bytes"};
  constexpr size_t kMostPredicates = 250;
  constexpr size_t kLongestRegex = 2048;
  if (grep.predicates.size() == kMostPredicates) return kTooMany;
  if (kind == Predicate::kRegex && pattern.size() > kLongestRegex) return kTooLong;
  grep.predicates.push_back({kind, pattern});
  return kOk;
}

Result<Grep> parse_grep(Args args) {
  Grep grep;
  while (args.more()) {
    if (args.take("EXACT", 1)) {
      RK_TRY(add_predicate(grep, Predicate::kExact, args.next()));
    } else if (args.take("MATCH", 1)) {
      RK_TRY(add_predicate(grep, Predicate::kMatch, args.next()));
    } else if (args.take("GLOB", 1)) {
      RK_TRY(add_predicate(grep, Predicate::kGlob, args.next()));
    } else if (args.take("RE", 1)) {
      RK_TRY(add_predicate(grep, Predicate::kRegex, args.next()));
    } else if (args.take("LIMIT", 1)) {
      grep.limit = RK_TRY(parse_limit(args.next()));
    } else if (args.take("AND")) {
      grep.needs_all = true;
    } else if (args.take("OR")) {
      grep.needs_all = false;
    } else if (args.take("WITHVALUES")) {
      grep.with_values = true;
    } else if (args.take("NOCASE")) {
      grep.letters = LetterCase::kIgnore;
    } else {
      return err::kSyntax;
    }
  }
  if (grep.predicates.empty()) return err::kSyntax;
  return grep;
}

Status prepare(Predicate& predicate, LetterCase letters) {
  if (predicate.kind == Predicate::kGlob) return check_glob(predicate.pattern);
  if (predicate.kind == Predicate::kRegex)
    predicate.regex = RK_TRY(Regex::compile(predicate.pattern, letters));
  if (predicate.kind == Predicate::kMatch && letters == LetterCase::kIgnore)
    predicate.lowered_pattern = lowercase(predicate.pattern);
  return kOk;
}

bool contains(std::string_view text, std::string_view part) {
  // memmem never takes quadratic time, but is slow to start.
  constexpr size_t kShortText = 256;
  if (text.size() <= kShortText) return text.find(part) != std::string_view::npos;
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

class Matcher {
 public:
  explicit Matcher(const Grep& grep) : grep_(grep) {}

  bool accepts(std::string_view text) {
    for (const Predicate& predicate : grep_.predicates) {
      if (passes(predicate, text) != grep_.needs_all) return !grep_.needs_all;
    }
    return grep_.needs_all;
  }
  const RegexBudget& budget() const { return budget_; }

 private:
  bool passes(const Predicate& predicate, std::string_view text) {
    const bool ignores_case = grep_.letters == LetterCase::kIgnore;
    switch (predicate.kind) {
      case Predicate::kExact:
        return ignores_case ? equals_ignoring_case(text, predicate.pattern)
                            : same_bytes(text, predicate.pattern);
      case Predicate::kMatch:
        return ignores_case ? contains(lowered(text), predicate.lowered_pattern)
                            : contains(text, predicate.pattern);
      case Predicate::kGlob:
        if (text.empty()) return predicate.pattern.empty();  // In Redis not even * matches it here.
        return glob_matches(predicate.pattern, text, grep_.letters);
      default:
        return budget_.allows(predicate.regex, text) && predicate.regex.is_found_in(text);
    }
  }

  std::string_view lowered(std::string_view text) {
    if (lowered_.size() < text.size()) lowered_.resize(text.size());
    std::transform(text.begin(), text.end(), lowered_.begin(), [](char c) { return to_lower(c); });
    return {lowered_.data(), text.size()};
  }

  const Grep& grep_;
  RegexBudget budget_;
  std::string lowered_;
};

Status argrep(Call& call) {
  static constexpr Error kTooSlow{"ERR the regular expression takes too long on these elements"};
  const uint64_t start = RK_TRY(parse_bound(call.arg(2)));
  const uint64_t end = RK_TRY(parse_bound(call.arg(3)));
  Grep grep = RK_TRY(parse_grep(Args(call.args_from(4))));
  for (Predicate& predicate : grep.predicates) RK_TRY(prepare(predicate, grep.letters));
  const auto array = RK_TRY(call.read<Array>(call.arg(1)));
  if (!array.exists()) return call.reply().array(0);
  const auto resolve = [&array](uint64_t bound) { return bound == kArrayEnd ? array->length() - 1 : bound; };
  const Range range{resolve(start), resolve(end)};

  Matcher matcher(grep);
  memory::TransientVector<Item> found;
  array->walk(range, [&](const Item& item) {
    Cell::Room room;
    if (matcher.accepts(item.cell.text(room))) found.push_back(item);
    return found.size() < grep.limit && !matcher.budget().is_spent();
  });
  if (matcher.budget().is_spent()) return kTooSlow;

  Reply& reply = call.reply();
  reply.array(found.size());
  for (const Item& item : found) {
    if (grep.with_values) {
      reply_item(reply, item);
    } else {
      reply_index(reply, item.index);
    }
  }
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"argrep", argrep, min_words(6), kRead, {key(use::kRead)},
     "key start end <EXACT string | MATCH string | GLOB pattern | RE pattern> ... [AND | OR] [LIMIT limit] "
     "[WITHVALUES] [NOCASE]",
     "Gives the indexes of the elements that pass any of the tests, or with AND all of them."},
};
// clang-format on

}  // namespace

void add_grep_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::arrays
