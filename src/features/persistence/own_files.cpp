#include "features/persistence/own_files.hpp"

#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"

namespace rk {
namespace {

[[noreturn]] void refuse_taken(const Path& path, std::string_view setting) {
  throw std::runtime_error(
      fmt::format("{} belongs to another server that is running. Give this one its own `dir` or `{}`",
                  path.string(), setting));
}

// If the folder has been removed, the name stays relative, and writing to it fails like any other write.
Path in_working_folder(const std::string& name) {
  std::error_code removed;
  return std::filesystem::current_path(removed) / name;
}

}  // namespace

OwnFiles::OwnFiles(Engine& engine)
    : config_(engine.config),
      disk_(engine.feature<Disk>()),
      // A large process takes seconds to end, and its successor may start as soon as the port is free.
      on_stop_(engine.hooks.stop, [this] {
        dump_ = {};
        aof_ = {};
      }) {}

Path OwnFiles::dump_path() const { return in_working_folder(*config_.dbfilename); }

AofFolder OwnFiles::aof_folder() const {
  const Path single_file = has_second_aof_name_ ? Path() : in_working_folder(*config_.appendfilename);
  return {disk_, in_working_folder(*config_.appenddirname), *config_.appendfilename, single_file};
}

bool OwnFiles::hold(Held& held, const Path& folder, const std::string& name) const {
  if (held.claim && held.folder == folder && held.name == name) return true;
  std::unique_ptr<Claim> claim = Claim::take(disk_, folder, name);
  if (!claim) return false;
  held = {folder, name, std::move(claim)};
  return true;
}

// The AOF's folder may not exist yet, so the claim is on the one above.
bool OwnFiles::hold_aof(Held& held, const AofFolder& aof) const {
  return hold(held, aof.path().parent_path(), aof.path().filename() / aof.stem());
}

// A port is what tells a folder's servers apart from one start to the next.
std::string OwnFiles::second_dump_name() const {
  const Path name = *config_.dbfilename;
  const int64_t port = *config_.port != 0 ? *config_.port : *config_.tls_port;
  const std::string tag =
      port != 0 ? fmt::format("port-{}", port) : Path(*config_.unixsocket).filename().string();
  return fmt::format("{}.{}{}", name.stem().string(), tag, name.extension().string());
}

std::string OwnFiles::second_aof_name(const Path& dump) const {
  return fmt::format("{}.{}", *config_.appenddirname, dump.stem().string());
}

void OwnFiles::take_second_aof_name() {
  config_.appenddirname.set(second_aof_name(dump_path()));
  has_second_aof_name_ = true;
  log::warning("Another server uses or has used this folder, so this one's files are {} and {}",
               *config_.dbfilename, *config_.appenddirname);
}

OwnFiles::Sources OwnFiles::choose_names() {
  Sources first{.dump = dump_path(), .aof = aof_folder(), .borrowed = true};
  const bool aof_is_claimed = !with_aof_claimed(first.aof, [] {});
  // Nothing says what such a server calls its snapshot file, so it is taken to be what we would.
  const bool has_foreign_server = !aof_is_claimed && disk_.honours_claims && first.aof.is_being_written();
  const Path second_dump = second_dump_name();
  const bool was_second = exists(second_dump) || exists(Path(second_aof_name(second_dump)));
  const bool is_second =
      was_second || has_foreign_server || !hold(dump_, first.dump.parent_path(), *config_.dbfilename);
  if (is_second) config_.dbfilename.set(second_dump);
  if (is_second || aof_is_claimed || exists(Path(second_aof_name(dump_path())))) take_second_aof_name();

  if (!config_.save->empty() || *config_.appendonly) claim_dump();
  if (*config_.appendonly) claim_aof();
  if (is_second && !was_second) return first;
  return {dump_path(), aof_folder()};
}

Path OwnFiles::claim_dump() {
  Path path = dump_path();
  if (!hold(dump_, path.parent_path(), path.filename())) refuse_taken(path, "dbfilename");
  return path;
}

AofFolder OwnFiles::claim_aof() {
  const auto hold_current = [this] {
    const AofFolder aof = aof_folder();
    return hold_aof(aof_, aof) && !(disk_.honours_claims && aof.is_being_written());
  };
  if (hold_current()) return aof_folder();
  if (!has_second_aof_name_) take_second_aof_name();
  if (!hold_current()) refuse_taken(aof_folder().path(), "appenddirname");
  return aof_folder();
}

bool OwnFiles::with_aof_claimed(const AofFolder& aof, const std::function<void()>& change) {
  Held brief;
  if (!hold_aof(aof_.claim ? aof_ : brief, aof)) return false;
  change();
  return true;
}

}  // namespace rk
