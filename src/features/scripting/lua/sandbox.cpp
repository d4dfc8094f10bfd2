#include "features/scripting/lua/sandbox.hpp"

#include "features/scripting/libraries/libraries.hpp"
#include "features/scripting/lua/guards.hpp"
#include "features/scripting/lua/read_only.hpp"
#include "redkite/config/config.hpp"

namespace rk::lua {
namespace {

constexpr int kInstructionsPerLook = 1000;
constexpr size_t kCheapToCollectBytes = size_t{4} << 20;

}  // namespace

Sandbox::Sandbox(const Config& config) : config_(config), state_(lua_newstate(reallocate, this), lua_close) {
  lua_State* lua = state();
  lua_pushcfunction(lua, note_place);
  lua_pushvalue(lua, LUA_GLOBALSINDEX);
  open_standard_libraries(lua);
  for (const auto& [name, open] :
       {luaL_Reg{"cjson", open_json}, {"cmsgpack", open_msgpack}, {"struct", open_struct}}) {
    open(lua);
    make_read_only(lua);
    lua_setfield(lua, kGlobals, name);
  }

  lua_pushvalue(lua, kGlobals);
  forbid_absent_fields(lua);
  make_read_only(lua);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, kGlobals, "_G");
  lua_replace(lua, LUA_GLOBALSINDEX);

  lua_newuserdata(lua, kBallastBytes);
  for (const char* name : {"KEYS", "ARGV", "err", "ok", "double", "big_number", "verbatim_string", "map",
                           "set", "format", "string", kFromCommandField})
    lua_pushstring(lua, name);
  lua_checkstack(lua, LUA_MINSTACK);
  lua_sethook(lua, on_instructions, LUA_MASKCOUNT, kInstructionsPerLook);
  collect();
}

Sandbox& Sandbox::of(lua_State* lua) {
  void* self = nullptr;
  lua_getallocf(lua, &self);
  return *static_cast<Sandbox*>(self);
}

size_t Sandbox::limit_bytes() const { return *config_.lua_memory_limit; }

// Not rk::heap: a script's garbage must not evict keys.
void* Sandbox::reallocate(void* self, void* block, size_t old_size, size_t new_size) {
  Sandbox& sandbox = *static_cast<Sandbox*>(self);
  const size_t used_after = sandbox.used_bytes_ - old_size + new_size;
  void* moved = nullptr;
  if (new_size == 0) {
    std::free(block);
  } else {
    if (used_after > sandbox.ceiling_bytes_ && new_size > old_size) return nullptr;
    moved = block == nullptr ? std::malloc(new_size) : std::realloc(block, new_size);
    if (moved == nullptr) return nullptr;
  }
  sandbox.used_bytes_ = used_after;
  return moved;
}

Status Sandbox::compile(std::string_view source, const char* chunk_name) {
  struct Job {
    std::string_view source;
    const char* chunk_name;
  } job{source, chunk_name};
  const lua_CFunction load = [](lua_State* lua) {
    const auto& [text, name] = *static_cast<Job*>(lua_touserdata(lua, 1));
    load_source(lua, text, name);
    return 1;
  };
  lua_pushcfunction(state(), load);
  lua_pushlightuserdata(state(), &job);
  ceiling_bytes_ = limit_bytes() + kBallastBytes;
  lua_pcall(state(), 1, 1, 0);
  ceiling_bytes_ = SIZE_MAX;
  if (lua_isfunction(state(), -1)) return kOk;
  Status failure = fail("{}", text_at(state(), -1));
  tidy();
  return failure;
}

std::optional<Sandbox::Failure> Sandbox::call(int argument_count,
                                              const std::function<void(lua_State*)>& watch) {
  watch_ = &watch;
  ceiling_bytes_ = limit_bytes() + kBallastBytes;
  const int outcome = lua_pcall(state(), argument_count, 1, kErrorHandler);
  ceiling_bytes_ = SIZE_MAX;
  aborting_ = false;
  if (outcome == 0) return std::nullopt;
  return describe_failure(outcome);
}

void Sandbox::on_instructions(lua_State* lua, lua_Debug* /*unused*/) {
  Sandbox& sandbox = of(lua);
  if (lua_gethookcount(lua) != kInstructionsPerLook)
    lua_sethook(lua, on_instructions, LUA_MASKCOUNT, kInstructionsPerLook);
  (*sandbox.watch_)(lua);
}

void Sandbox::abort_call(lua_State* lua, std::string_view text) {
  aborting_ = true;
  // The first instruction after a pcall asks `watch` again.
  lua_sethook(lua, on_instructions, LUA_MASKCOUNT, 1);
  raise_reply(lua, text);
}

int Sandbox::note_place(lua_State* lua) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(lua, level, &frame) != 0; ++level) {
    lua_getinfo(lua, "Sl", &frame);
    if (frame.currentline < 0) continue;
    of(lua).place_ = fmt::format("{}:{}", frame.source, frame.currentline);
    break;
  }
  return 1;
}

bool Sandbox::is_from_command(int index) const {
  lua_State* lua = state();
  lua_pushvalue(lua, kFromCommandName);
  lua_rawget(lua, index);
  const bool marked = lua_toboolean(lua, -1) != 0;
  lua_pop(lua, 1);
  return marked;
}

Sandbox::Failure Sandbox::describe_failure(int outcome) {
  lua_State* lua = state();
  const int error = lua_gettop(lua);
  Failure failure{.place = std::exchange(place_, {})};
  if (outcome == LUA_ERRMEM) {
    failure.text = "ERR Script needs more memory than lua-memory-limit allows";
    collect();
  } else if (lua_istable(lua, error)) {
    failure.from_command = is_from_command(error);
    push_raw_field(lua, error, "err");
    failure.text = lua_isstring(lua, -1) != 0 ? text_at(lua, -1) : "ERR unknown error";
  } else if (lua_isboolean(lua, error)) {
    failure.text = fmt::format("ERR {}", lua_toboolean(lua, error) != 0);
  } else {
    failure.text = fmt::format(
        "ERR {}", lua_isstring(lua, error) != 0 ? text_at(lua, error) : luaL_typename(lua, error));
  }
  return failure;
}

void Sandbox::tidy() {
  lua_settop(state(), kLastSlot);
  if (used_bytes_ <= 2 * live_bytes_ + kCheapToCollectBytes) return;
  // The last script's arguments may be most of it.
  for (const Slot name : {kKeysName, kArgvName}) {
    lua_pushvalue(state(), name);
    lua_pushnil(state());
    lua_rawset(state(), kGlobals);
  }
  collect();
}

size_t Sandbox::measure_bytes() {
  const bool in_call = ceiling_bytes_ != SIZE_MAX;
  if (used_bytes_ != live_bytes_ && used_bytes_ < kCheapToCollectBytes && !in_call) collect();
  return used_bytes_ - kBallastBytes;
}

// Each cycle only halves Lua's string table and its buffer for concatenation.
void Sandbox::collect() {
  do {
    live_bytes_ = used_bytes_;
    lua_gc(state(), LUA_GCCOLLECT, 0);
  } while (used_bytes_ + kBallastBytes < live_bytes_);
  live_bytes_ = used_bytes_;
}

}  // namespace rk::lua
