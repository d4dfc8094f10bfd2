#include "features/admin/command_info/syntax.hpp"

#include <algorithm>

#include "redkite/base/text.hpp"

namespace rk {
namespace {

using Kind = Argument::Kind;
using Arguments = std::vector<Argument>;

Argument group(Kind kind, Arguments parts) {
  if (parts.size() == 1) return std::move(parts.front());
  std::string name;
  for (const Argument& part : parts) name.append(name.empty() ? "" : "-").append(part.name);
  return {.kind = kind, .name = std::move(name), .parts = std::move(parts)};
}

Argument word(std::string_view text) {
  const bool is_keyword = std::ranges::none_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
  if (is_keyword) return {Kind::kKeyword, lowercase(text), std::string(text)};
  return {Kind::kValue, std::string(text)};
}

Argument word_or_choice(std::string_view text) {
  if (text.find('|') == std::string_view::npos) return word(text);
  Arguments choices;
  for (const std::string_view choice : split_at(text, "|")) choices.push_back(word(choice));
  return group(Kind::kChoice, std::move(choices));
}

// "EX seconds" is one argument.
Arguments attach_keywords(Arguments items) {
  Arguments attached;
  attached.reserve(items.size());
  for (Argument& item : items) {
    const bool follows_keyword = !attached.empty() && attached.back().kind == Kind::kKeyword &&
                                 !attached.back().optional && !attached.back().repeats;
    if (follows_keyword && item.keyword.empty() && !item.optional) {
      item.keyword = attached.back().keyword;
      attached.pop_back();
    }
    attached.push_back(std::move(item));
  }
  return attached;
}

void make_repeat(Argument& argument) {
  argument.repeats = true;
  argument.keyword_repeats = argument.kind != Kind::kKeyword && !argument.keyword.empty();
}

// "field value [field value ...]" is one argument, which repeats.
void append(Arguments& items, Argument item) {
  if (!item.optional || !item.repeats) return items.push_back(std::move(item));
  Argument once = item;
  once.optional = once.repeats = once.keyword_repeats = false;
  for (auto first = items.begin(); first != items.end(); ++first) {
    if (group(Kind::kSequence, attach_keywords({first, items.end()})) != once) continue;
    items.erase(first, items.end());
    item.optional = false;
    break;
  }
  items.push_back(std::move(item));
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  // Up to a closing bracket, a bar or the end.
  Arguments sequence() {
    Arguments items;
    while (sequence_goes_on()) {
      if (take("...")) {
        repeat_last(items);
      } else if (take("[")) {
        Argument item = bracketed("]");
        item.optional = true;
        append(items, std::move(item));
      } else if (take("<")) {
        items.push_back(bracketed(">"));
      } else {
        const std::string_view text = rest_.substr(0, rest_.find_first_of(" []<>"));
        rest_.remove_prefix(text.size());
        items.push_back(word_or_choice(text));
      }
    }
    return attach_keywords(std::move(items));
  }

 private:
  Argument bracketed(std::string_view closing) {
    Arguments choices;
    do {
      choices.push_back(group(Kind::kSequence, sequence()));
    } while (take("|"));
    take(closing);
    return group(Kind::kChoice, std::move(choices));
  }

  // Dots repeat all that their square brackets hold, and elsewhere the one item before them.
  void repeat_last(Arguments& items) const {
    if (rest_.starts_with(']')) items = {group(Kind::kSequence, attach_keywords(std::move(items)))};
    if (!items.empty()) make_repeat(items.back());
  }

  bool sequence_goes_on() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return !rest_.empty() && rest_.front() != ']' && rest_.front() != '>' && rest_.front() != '|';
  }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view rest_;
};

}  // namespace

std::vector<Argument> parse_syntax(std::string_view syntax) { return Parser(syntax).sequence(); }

}  // namespace rk
