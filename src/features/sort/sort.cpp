// SORT. Text is compared byte by byte, whatever the locale.
#include <algorithm>
#include <memory_resource>

#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"
#include "types/hash/fields.hpp"
#include "types/list/list.hpp"
#include "types/set/set.hpp"
#include "types/sorted_set/sorted_set.hpp"
#include "types/string/string.hpp"

namespace rk {
namespace {

constexpr Event kSortStore{"sortstore", kListEvents};
constexpr Error kTooMuch{"ERR the patterns of SORT ask for too much data"};

// Names a value for each element: "#" is the element itself, "a*b" the string whose key has the element in
// place of the star, and "a*b->field" a field of such a hash.
class Pattern {
 public:
  explicit Pattern(std::string_view text) : text_(text), star_(text.find('*')) {
    if (!has_star()) return;
    const size_t arrow = text.find("->", star_);
    if (arrow == std::string_view::npos || arrow + 2 == text.size()) return;
    field_ = text.substr(arrow + 2);
    text_ = text.substr(0, arrow);
  }

  bool has_star() const { return star_ != std::string_view::npos; }

  // The view may die at the next lookup.
  std::optional<std::string_view> look_up(Call& call, std::string_view element) {
    if (!has_star()) return text_ == "#" ? std::optional(element) : std::nullopt;
    key_.assign(text_.substr(0, star_)).append(element).append(text_.substr(star_ + 1));
    const Entry* entry = call.read_any(key_);
    if (entry == nullptr || entry->type() != (field_.empty() ? Type::kString : Type::kHash))
      return std::nullopt;
    if (field_.empty()) return View<String>(entry)->view();
    found_ = find_field(call, *View<Hash>(entry), field_);
    return found_ ? std::optional(found_->value.view()) : std::nullopt;
  }

 private:
  std::string_view text_;
  size_t star_;
  std::string_view field_;
  std::string key_;
  std::optional<Hash::Field> found_;
};

struct SortOptions {
  std::optional<Pattern> by;
  std::vector<Pattern> gets;
  std::optional<std::string_view> store;
  int64_t offset = 0;
  int64_t count = -1;
  bool descending = false;
  bool alpha = false;
  bool keeps_order = false;
};

// Whether all of a pattern's keys lie in this slot. As in Redis, it must begin as no glob does.
bool stays_in_slot(std::string_view pattern, HashSlot slot) {
  const std::string_view fixed = pattern.substr(0, pattern.find_first_of("*?[\\"));
  return (fixed == pattern || hash_tag_of(fixed).has_value()) && hash_slot_of(fixed) == slot;
}

// Which keys a pattern reaches depends on the data, so only a user who may read them all can use one.
Status check_pattern(Call& call, std::string_view option, std::string_view pattern) {
  if (call.keyspace().has_slots() && pattern != "#" && !stays_in_slot(pattern, hash_slot_of(call.arg(1)))) {
    return fail(
        "ERR {} option of SORT denied in Cluster mode when keys formed by the pattern may be in different "
        "slots.",
        option);
  }
  if (call.engine().hooks.authorize_all_keys(call).ok()) return kOk;
  return fail("ERR {} option of SORT denied due to insufficient ACL permissions.", option);
}

// [BY pattern] [LIMIT offset count] [GET pattern ...] [ASC | DESC] [ALPHA] [STORE destination]
Result<SortOptions> parse_options(Call& call) {
  SortOptions options;
  for (Args args(call.args_from(2)); args.more();) {
    if (args.take("ASC")) {
      options.descending = false;
    } else if (args.take("DESC")) {
      options.descending = true;
    } else if (args.take("ALPHA")) {
      options.alpha = true;
    } else if (args.take("LIMIT", 2)) {
      options.offset = RK_TRY(parse_integer(args.next()));
      options.count = RK_TRY(parse_integer(args.next()));
    } else if ((call.flags() & kWrite) != 0 && args.take("STORE", 1)) {
      options.store = args.next();
    } else if (args.take("BY", 1)) {
      const std::string_view pattern = args.next();
      const bool names_keys = options.by.emplace(pattern).has_star();
      if (names_keys) RK_TRY(check_pattern(call, "BY", pattern));
      options.keeps_order |= !names_keys;
    } else if (args.take("GET", 1)) {
      const std::string_view pattern = args.next();
      RK_TRY(check_pattern(call, "GET", pattern));
      options.gets.emplace_back(pattern);
    } else {
      return err::kSyntax;
    }
  }
  if (options.gets.empty()) options.gets.emplace_back("#");
  return options;
}

class Sorter {
 public:
  Sorter(Call& call, SortOptions& options) : call_(call), options_(options) {}

  // Leaves the elements that LIMIT selects, in order.
  Status sort(const Entry& source) {
    const Type type = source.type();
    if (type != Type::kList && type != Type::kSet && type != Type::kSortedSet) return err::kWrongType;
    if (options_.keeps_order && type != Type::kSet) return load_in_own_order(source);
    const auto add = [this](const Element& element) { this->add(element.name); };
    if (type == Type::kList) View<List>(&source)->for_each(add);
    if (type == Type::kSet) View<Set>(&source)->for_each(add);
    if (type == Type::kSortedSet) View<SortedSet>(&source)->for_each(add);
    // A replica's set has another order, and must still come to the same result.
    if (type == Type::kSet && (options_.store || call_.origin() == Origin::kScript)) order_by_name();

    const auto [first, count] = window(items_.size());
    if (!options_.keeps_order) {
      RK_TRY(weigh());
      order_by_weight(first, first + count);
    }
    items_.resize(first + count);
    items_.erase(items_.begin(), items_.begin() + first);
    return is_absurd() ? Status(kTooMuch) : kOk;
  }

  size_t result_size() const { return items_.size() * options_.gets.size(); }

  Ok reply_with_results() {
    call_.reply().array(result_size());
    for (const Item& item : items_) {
      const ReadScope scope(call_.keyspace());
      for (Pattern& pattern : options_.gets) call_.reply().value(pattern.look_up(call_, item.element));
    }
    return kOk;
  }

  Status collect_results(List& results) {
    for (const Item& item : items_) {
      const ReadScope scope(call_.keyspace());
      for (Pattern& pattern : options_.gets) {
        const std::string_view value = pattern.look_up(call_, item.element).value_or("");
        if (pattern.has_star() || options_.gets.size() > 1) RK_TRY(count_fetched(value));
        results.push_back(value);
      }
    }
    return kOk;
  }

 private:
  struct Item {
    std::string_view element;
    // Items go by `number`, then by `text`, then by `position`.
    double number = 0;
    std::string_view text;
    size_t position = 0;
  };

  bool is_absurd() const {
    constexpr size_t kFreePatterns = 16;
    constexpr size_t kMostResults = 8'000'000;
    return options_.gets.size() > kFreePatterns && result_size() > kMostResults && !call_.session().replays;
  }

  // Every element may name the same huge value.
  Status count_fetched(std::string_view value) {
    fetched_bytes_ += value.size();
    const Session& session = call_.session();
    return fetched_bytes_ > session.longest_reply() && !session.replays ? Status(kTooMuch) : kOk;
  }

  std::string_view keep(std::string_view bytes) {
    char* copy = static_cast<char*>(arena_.allocate(bytes.size(), 1));
    return {copy, bytes.copy(copy, bytes.size())};
  }

  void add(std::string_view element) { items_.push_back({.element = keep(element)}); }

  std::pair<size_t, size_t> window(int64_t size) const {
    const int64_t first = std::clamp<int64_t>(options_.offset, 0, size);
    return {first, options_.count < 0 ? size - first : std::min(options_.count, size - first)};
  }

  // Reads only the selected part, so that paging through a long value is cheap.
  Ok load_in_own_order(const Entry& source) {
    if (source.type() == Type::kList) {
      const View<List> list(&source);
      const auto [skipped, count] = window(list->size());
      list->walk(options_.descending ? End::kBack : End::kFront, skipped, count,
                 [this](std::string_view element) { add(element); });
    } else {
      const View<SortedSet> set(&source);
      const auto [skipped, count] = window(set->size());
      const size_t first = options_.descending ? set->size() - skipped - count : skipped;
      set->visit({first, first + count}, options_.descending ? Order::kDescending : Order::kAscending,
                 [this](Scored scored) { add(scored.name); });
    }
    return kOk;
  }

  void order_by_name() {
    std::ranges::sort(items_, {}, &Item::element);
    if (options_.keeps_order && options_.descending) std::ranges::reverse(items_);
  }

  Status weigh() {
    static constexpr Error kNotNumber{"ERR One or more scores can't be converted into double"};
    size_t position = 0;
    for (Item& item : items_) {
      const ReadScope scope(call_.keyspace());
      const auto weight = options_.by ? options_.by->look_up(call_, item.element) : item.element;
      if (options_.by && weight) RK_TRY(count_fetched(*weight));
      item.position = position++;
      if (!options_.alpha) {
        item.number = weight ? RK_TRY(parse_double(*weight, kNotNumber)) : 0;
        item.text = item.element;
      } else if (weight) {
        item.number = 1;  // After those that have no weight.
        item.text = options_.by ? keep(*weight) : item.element;
      }
    }
    return kOk;
  }

  // Puts only [first, last) in its final order.
  void order_by_weight(size_t first, size_t last) {
    const auto precedes = [descending = options_.descending](const Item& a, const Item& b) {
      if (a.number != b.number) return (a.number < b.number) != descending;
      const int order = a.text.compare(b.text);
      return order != 0 ? (order < 0) != descending : a.position < b.position;
    };
    const auto begin = items_.begin();
    std::nth_element(begin, begin + last, items_.end(), precedes);
    if (first > 0) std::nth_element(begin, begin + first, begin + last, precedes);
    std::sort(begin + first, begin + last, precedes);
  }

  Call& call_;
  SortOptions& options_;
  std::pmr::monotonic_buffer_resource arena_;
  std::vector<Item> items_;
  size_t fetched_bytes_ = 0;
};

Status sort(Call& call) {
  SortOptions options = RK_TRY(parse_options(call));
  Sorter sorter(call, options);
  if (const Entry* source = call.read_any(call.arg(1))) RK_TRY(sorter.sort(*source));
  if (!options.store) return sorter.reply_with_results();
  Owned<List> result;
  RK_TRY(sorter.collect_results(*result));
  call.store(*options.store, result, kSortStore);
  return call.reply().value(sorter.result_size());
}

void find_source_key(Argv /*argv*/, KeyVisitor visit) { visit(1, use::kRead); }

void find_sort_keys(Argv argv, KeyVisitor visit) {
  find_source_key(argv, visit);
  std::optional<size_t> destination;
  for (Args args(argv.subspan(2)); args.more();) {
    if (args.take("STORE", 1)) {
      destination = argv.size() - args.remaining();
    } else if (args.take("LIMIT", 2)) {
      args.next();
    } else if (!args.take("BY", 1)) {
      args.take("GET", 1);
    }
    args.next();
  }
  if (destination) visit(*destination, use::kOverwrite);
}

constexpr Categories kCategories =
    category::kSet | category::kSortedSet | category::kList | category::kDangerous;

// clang-format off
constexpr Command kCommands[] = {
    {"sort", sort, min_words(2), kWrite | kGrows,
     {key(use::kRead), unknown_keys(use::kRead), unknown_keys(use::kOverwrite)},
     "key [BY pattern] [LIMIT offset count] [GET pattern ...] [ASC | DESC] [ALPHA] [STORE destination]",
     "Sorts the elements of a list, set or sorted set.", {.categories = kCategories, .find_keys = find_sort_keys}},
    {"sort_ro", sort, min_words(2), kRead, {key(use::kRead), unknown_keys(use::kRead)},
     "key [BY pattern] [LIMIT offset count] [GET pattern ...] [ASC | DESC] [ALPHA]",
     "SORT without STORE, so that replicas can run it.", {.categories = kCategories, .find_keys = find_source_key}},
};
// clang-format on

}  // namespace

void install_sort(Engine& engine) { engine.commands.add(Group::kGeneric, kCommands); }

}  // namespace rk
