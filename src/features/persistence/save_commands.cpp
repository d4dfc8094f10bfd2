// SAVE, BGSAVE, BGREWRITEAOF, LASTSAVE, and DEBUG's RELOAD and LOADAOF.

#include "features/persistence/lifecycle.hpp"
#include "features/persistence/parts.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/debug_actions.hpp"

namespace rk {
namespace {

constexpr Error kAlreadySaving{"ERR Background save already in progress"};
constexpr Error kSaveFailed{"ERR"};

// Inside a transaction the snapshot waits for its end. Returns whether it has started.
bool start_requested(Call& call, bool was_idle) {
  return call.origin() == Origin::kClient && was_idle && call.engine().feature<Snapshots>().start_now();
}

Status save(Call& call) {
  DumpFile& file = call.engine().feature<DumpFile>();
  if (file.saving()) return kAlreadySaving;
  return file.save_now() ? Status(call.reply().ok()) : kSaveFailed;
}

Status bgsave(Call& call) {
  Args args(call.args_from(1));
  args.take("SCHEDULE");
  if (args.more()) return err::kSyntax;
  DumpFile& file = call.engine().feature<DumpFile>();
  if (file.saving()) return kAlreadySaving;
  const bool was_idle = !call.engine().feature<Snapshots>().busy();
  file.save_in_background();
  return call.reply().simple(start_requested(call, was_idle) ? "Background saving started"
                                                             : "Background saving scheduled");
}

Status bgrewriteaof(Call& call) {
  static constexpr Error kAlreadyRewriting{"ERR Background append only file rewriting already in progress"};
  Aof& aof = call.engine().feature<Aof>();
  if (aof.is_rewriting()) return kAlreadyRewriting;
  const bool was_idle = !call.engine().feature<Snapshots>().busy();
  aof.rewrite();
  return call.reply().simple(start_requested(call, was_idle)
                                 ? "Background append only file rewriting started"
                                 : "Background append only file rewriting scheduled");
}

Status lastsave(Call& call) {
  return call.reply().integer(call.engine().feature<DumpFile>().saved_at() / 1000);
}

Status debug_reload(Call& call) {
  Engine& engine = call.engine();
  Args args(call.args_from(2));
  const bool saves = !args.take("NOSAVE");
  if (args.more()) return err::kSyntax;
  if (engine.feature<Durability>().loading) return fail("ERR the data is still loading");
  DumpFile& file = engine.feature<DumpFile>();
  if (saves && !file.save_now()) return kSaveFailed;
  try {
    engine.feature<Lifecycle>().reload({file.path()}, RdbUse::kDumpFile);
  } catch (const std::runtime_error& error) {
    return fail("ERR Error trying to load the RDB dump: {}", error.what());
  }
  if (!saves) engine.feature<Aof>().start_afresh();
  return call.reply().ok();
}

Status debug_loadaof(Call& call) {
  Aof& aof = call.engine().feature<Aof>();
  try {
    aof.flush_and_sync();
    call.engine().feature<Lifecycle>().reload(aof.find_files(), RdbUse::kAofBase);
  } catch (const std::runtime_error& error) {
    return fail("ERR Error trying to load the AOF: {}", error.what());
  }
  return call.reply().ok();
}

constexpr uint32_t kSaves = kAdmin | kNoScript | kNoAsyncLoading;

// clang-format off
constexpr Command kCommands[] = {
    {"save", save, exactly(1), kSaves | kNoMulti, {}, "", "Writes the snapshot file while all clients wait."},
    {"bgsave", bgsave, min_words(1), kSaves, {}, "[SCHEDULE]", "Writes the snapshot file in the background."},
    {"bgrewriteaof", bgrewriteaof, exactly(1), kSaves, {},
     "", "Replaces the AOF's commands with a snapshot, in the background."},
    {"lastsave", lastsave, exactly(1), kAnyTime | kFast, {}, "", "Gives the Unix time of the last save.",
     {.categories = category::kAdmin | category::kDangerous, .tips = tips::kVaries}},
};

constexpr Command kDebugActions[] = {
    {"reload", debug_reload, min_words(2), 0, {}, "[NOSAVE]", "Saves the snapshot file, and loads it again."},
    {"loadaof", debug_loadaof, exactly(2), 0, {}, "", "Replaces the data with that of the AOF."},
};
// clang-format on

}  // namespace

void install_save_commands(Engine& engine) {
  engine.commands.add(Group::kServer, kCommands);
  engine.feature<DebugActions>().add(kDebugActions);
}

}  // namespace rk
