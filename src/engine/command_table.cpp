#include "redkite/engine/command_table.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "redkite/base/bytes.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

constexpr size_t kLongestEcho = 128;

Categories categories_of(const Command& row, Categories of_group) {
  Categories categories = row.extras.categories | (row.run != nullptr ? of_group : 0);
  if ((categories & category::kList) != 0) categories &= ~category::kKeyspace;  // SORT is about values.
  if ((row.flags & kWrite) != 0) categories |= category::kWrite;
  if ((row.flags & kRead) != 0 && of_group != category::kScripting) categories |= category::kRead;
  if ((row.flags & kAdmin) != 0) categories |= category::kAdmin | category::kDangerous;
  if ((row.flags & kPubsub) != 0) categories |= category::kPubsub;
  if ((row.flags & kBlocks) != 0) categories |= category::kBlocking;
  categories |= (row.flags & kFast) != 0 ? category::kFast : category::kSlow;
  return categories & ~row.extras.not_in;
}

// As much of a client's word as an error repeats.
std::string_view echo(std::string_view word, size_t limit = kLongestEcho) {
  return word.substr(0, std::min(limit, word.find('\0')));
}

// Clients probe for these, and people wonder why they are missing.
std::string_view missing_feature(const CommandTable& table, std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kFeatures[] = {
      {" json. ", "JSON"},
      {" ft. ", "search"},
      {" vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim ",
       "vector sets"},
  };
  const size_t dot = name.find('.');
  const std::string stem =
      ' ' + lowercase(echo(dot == std::string_view::npos ? name : name.substr(0, dot + 1))) + ' ';
  for (const auto& [stems, feature] : kFeatures) {
    if (stem.size() <= 2 || stems.find(stem) == std::string_view::npos) continue;
    if (!table.has_prefix(stem.substr(1, stem.size() - 2))) return feature;
  }
  return {};
}

Status unknown_command(const CommandTable& table, Argv argv) {
  std::string words;
  for (size_t i = 1; i < argv.size() && words.size() < kLongestEcho; ++i) {
    words += fmt::format("'{}' ", echo(argv[i], kLongestEcho - words.size()));
  }
  if (!words.empty()) words.insert(0, ", with args beginning with: ");
  if (const std::string_view feature = missing_feature(table, argv[0]); !feature.empty()) {
    words += fmt::format("{}(this build of redkite does not have {})", words.empty() ? " " : "", feature);
  }
  return fail("ERR unknown command '{}'{}", echo(argv[0]), words);
}

// Few names have the same size and the same two letters at each end. Case makes no difference.
uint32_t hash_of_ends(std::string_view name) {
  if (name.size() < 2) return 0;
  const uint32_t ends = load<uint16_t>(name.data()) | load<uint16_t>(&name[name.size() - 2]) << 16;
  return (ends | 0x20202020) + static_cast<uint32_t>(name.size() << 6);
}

}  // namespace

size_t CommandStats::bucket_of(int64_t duration_ns) {
  const uint64_t ns = std::max<int64_t>(duration_ns, 8);
  const size_t shift = std::bit_width(ns) - 4;
  return std::min(shift * 8 + (ns >> shift & 7), std::tuple_size_v<Histogram> - 1);
}

int64_t CommandStats::longest_ns_in(size_t bucket) {
  return static_cast<int64_t>((9 + bucket % 8) << bucket / 8) - 1;
}

Categories CommandTable::find_category(std::string_view name) const {
  for (size_t bit = 0; bit < category_names_.size(); ++bit) {
    if (equals_ignoring_case(category_names_[bit], name)) return Categories{1} << bit;
  }
  return 0;
}

Categories CommandTable::find_or_add_category(std::string_view name) {
  if (const Categories known = find_category(name)) return known;
  RK_CHECK(category_names_.size() < std::numeric_limits<Categories>::digits);
  category_names_.push_back(name);
  return find_category(name);
}

void CommandTable::add(const Group& group, std::span<const Command> rows) {
  const Categories of_group = group.category.empty() ? 0 : find_or_add_category(group.category);
  if (group.module != nullptr && std::ranges::count(modules_, group.module) == 0)
    modules_.push_back(group.module);
  for (const Command& row : rows) {
    RK_CHECK(row.name == lowercase(row.name) && row.arity != 0);
    RK_CHECK(entries_.size() < kSlots / 2);  // A search ends only at an empty slot.
    const size_t bar = row.name.find('|');
    CommandEntry* container = bar == std::string_view::npos ? nullptr : find(row.name.substr(0, bar));
    RK_CHECK((container != nullptr) == (bar != std::string_view::npos));
    CommandEntry& entry = entries_.emplace_back(CommandEntry{row,
                                                             entries_.size(),
                                                             &group,
                                                             categories_of(row, of_group),
                                                             container,
                                                             {},
                                                             std::string(row.name.substr(bar + 1))});
    if (group.module != nullptr) entry.categories &= ~category::kSlow | row.extras.categories;
    if (group.module != nullptr && row.run == nullptr) entry.categories |= of_group;
    if (container != nullptr) {
      container->subcommands.push_back(&entry);
    } else {
      RK_CHECK(find(row.name) == nullptr);
      slots_[slot_for(row.name)] = &entry;
    }
  }
}

void CommandTable::add_replay_only(const Group& group, std::span<const Command> rows) {
  for (const Command& row : rows) {
    replay_only_.push_back({row, 0, &group, categories_of(row, 0), nullptr, {}, std::string(row.name)});
  }
}

CommandEntry* CommandTable::find_replay_only(Argv argv) {
  for (CommandEntry& entry : replay_only_) {
    const size_t bar = entry.name.find('|');
    if (!equals_ignoring_case(entry.name.substr(0, bar), argv[0])) continue;
    if (bar == std::string_view::npos) return &entry;
    if (argv.size() > 1 && equals_ignoring_case(entry.name.substr(bar + 1), argv[1])) return &entry;
  }
  return nullptr;
}

bool CommandTable::rename(std::string_view from, std::string_view to) {
  CommandEntry* renamed = find(from);
  if (renamed == nullptr || find(to) != nullptr) return false;
  renamed->typed_name = lowercase(to);
  slots_ = {};
  for (CommandEntry& entry : entries_) {
    if (entry.container == nullptr && !entry.typed_name.empty()) slots_[slot_for(entry.typed_name)] = &entry;
  }
  return true;
}

// The slot that holds this name, or the empty one where it would go.
size_t CommandTable::slot_for(std::string_view typed_name) const {
  const auto is_named = [typed_name](const CommandEntry& entry) {
    return std::ranges::equal(typed_name, entry.typed_name, {}, to_lower);
  };
  size_t slot = hash_of_ends(typed_name) * 0x9e3779b1U / (UINT32_MAX / kSlots + 1);
  while (slots_[slot] != nullptr && !is_named(*slots_[slot])) slot = (slot + 1) % kSlots;
  return slot;
}

CommandEntry* CommandTable::find(std::string_view typed_name) const { return slots_[slot_for(typed_name)]; }

CommandEntry* CommandTable::find_row(std::string_view name) {
  const auto found = std::ranges::find_if(
      entries_, [name](const Command& row) { return equals_ignoring_case(row.name, name); });
  return found == entries_.end() ? nullptr : &*found;
}

bool CommandTable::has_prefix(std::string_view prefix) const {
  return std::ranges::any_of(entries_, [prefix](const Command& row) {
    return equals_ignoring_case(row.name.substr(0, prefix.size()), prefix);
  });
}

CommandEntry* CommandTable::subcommand(const CommandEntry& container, std::string_view name) {
  for (CommandEntry* entry : container.subcommands) {
    if (equals_ignoring_case(entry->typed_name, name)) return entry;
  }
  return nullptr;
}

Status CommandTable::explain_refusal(const CommandEntry* resolved, Argv argv) const {
  if (resolved != nullptr) return wrong_arity(*resolved);
  if (find(argv[0]) == nullptr) return unknown_command(*this, argv);
  return fail("ERR unknown subcommand '{}'. Try {} HELP.", echo(argv[1]), uppercase(argv[0]));
}

Status wrong_arity(const Command& command) {
  return fail("ERR wrong number of arguments for '{}' command", command.name);
}

}  // namespace rk
