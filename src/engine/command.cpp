#include "redkite/engine/command.hpp"

#include "redkite/base/check.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"

namespace rk {
namespace {

// The index after the keyword, or zero.
int64_t index_after_keyword(const KeySpec& spec, Argv argv) {
  const int64_t count = std::ssize(argv);
  const int direction = spec.index < 0 ? -1 : 1;
  for (int64_t at = spec.index < 0 ? count + spec.index : spec.index; at > 0 && at < count - 1;
       at += direction) {
    if (equals_ignoring_case(argv[at], spec.keyword)) return at + 1;
  }
  return 0;
}

bool visit_spec(const KeySpec& spec, Argv argv, KeyVisitor visit) {
  const int64_t count = std::ssize(argv);
  int64_t first = spec.kind == KeySpec::Kind::kAfterKeyword ? index_after_keyword(spec, argv) : spec.index;
  if (first == 0 || first >= count) return true;
  int64_t last =
      spec.last >= 0 ? first + spec.last : first + (count - first) / std::max<int>(spec.share, 1) + spec.last;
  if (spec.kind == KeySpec::Kind::kCounted) {
    const int64_t key_count = to_integer(argv[first++]).value_or(-1);
    if (key_count < 0 || key_count > count) return false;
    last = first + (key_count - 1) * spec.step;
  }
  if (last >= count) return false;
  for (int64_t index = first; index <= last; index += spec.step) visit(index, spec.use);
  return true;
}

}  // namespace

bool Command::for_each_key(Argv argv, KeyVisitor visit) const {
  RK_DCHECK(accepts(argv.size()));
  if (extras.find_keys != nullptr) {
    extras.find_keys(argv, visit);
    return true;
  }
  for (const KeySpec& spec : keys) {
    if (spec.kind == KeySpec::Kind::kNone) break;
    if (!visit_spec(spec, argv, visit)) return false;
  }
  return true;
}

Status help(Call& call) {
  RK_CHECK(call.command().container != nullptr);
  const CommandEntry& container = *call.command().container;
  std::vector<Command> rows;
  for (const CommandEntry* row : container.subcommands) rows.emplace_back(*row).name = row->typed_name;
  return help_for(call, container.name, rows);
}

Status help_for(Call& call, std::string_view container, std::span<const Command> rows) {
  Reply& reply = call.reply();
  reply.array(1 + 2 * rows.size());
  reply.simple(fmt::format("{} <subcommand> [<argument> ...], with one of these:", uppercase(container)));
  for (const Command& row : rows) {
    std::string usage = uppercase(row.name);
    append_word(usage, row.syntax);
    reply.simple(usage);
    reply.simple(fmt::format("    {}", row.summary));
  }
  return kOk;
}

bool follows_keyword(Argv words, size_t index, std::string_view keyword, size_t distance) {
  return index > distance && equals_ignoring_case(words[index - distance], keyword);
}

Status too_many_arguments(const Call& call) {
  return fail("ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.",
              call.arg(1).substr(0, 128), uppercase(call.arg(0)));
}

}  // namespace rk
