// Loading one library: its first line, and redis.register_function.

#include <algorithm>
#include <cctype>
#include <set>

#include "features/scripting/functions.hpp"
#include "features/scripting/lua/read_only.hpp"
#include "features/scripting/redis_library.hpp"

namespace rk::lua {
namespace {

constexpr int64_t kLongestLoadNs = 500'000'000;
constexpr Error kBadName{
    "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least one "
    "character long"};

// Null except while a library's code runs. A library can keep register_function for later.
struct Registered {
  std::vector<Function>& functions;
  std::set<std::string> lowercase_names;
};
Registered* registered = nullptr;

bool is_valid_name(std::string_view name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

void require(lua_State* lua, bool condition, std::string_view otherwise) {
  if (!condition) raise_reply(lua, fmt::format("ERR {}", otherwise));
}

void read_flags(lua_State* lua, ScriptFlags& flags) {
  require(lua, lua_istable(lua, -1),
          "flags argument to redis.register_function must be a table representing function flags");
  for (int index = 1; lua_rawgeti(lua, -1, index), !lua_isnil(lua, -1); ++index, lua_pop(lua, 1))
    require(lua, flags.add(lowercase(text_at(lua, -1))), "unknown flag given");
  lua_pop(lua, 1);
}

// From {function_name, callback, description, flags}. Leaves the name and callback as the two arguments.
void read_named_arguments(lua_State* lua, Function& function) {
  enum { kTable = 1, kName, kCallback, kKey, kValue };
  require(
      lua, lua_istable(lua, kTable),
      "calling redis.register_function with a single argument is only applicable to Lua table (representing "
      "named arguments).");
  for (lua_settop(lua, kKey); lua_next(lua, kTable) != 0; lua_settop(lua, kKey)) {
    require(lua, lua_isstring(lua, kKey) != 0,
            "named argument key given to redis.register_function is not a string");
    const std::string key = lowercase(text_at(lua, kKey));
    if (key == "function_name") {
      require(lua, lua_isstring(lua, kValue) != 0,
              "function_name argument given to redis.register_function must be a string");
      lua_replace(lua, kName);
    } else if (key == "callback") {
      require(lua, lua_isfunction(lua, kValue),
              "callback argument given to redis.register_function must be a function");
      lua_replace(lua, kCallback);
    } else if (key == "description") {
      require(lua, lua_isstring(lua, kValue) != 0,
              "description argument given to redis.register_function must be a string");
      function.description = text_at(lua, kValue);
    } else {
      require(lua, key == "flags", "unknown argument given to redis.register_function");
      read_flags(lua, function.flags);
    }
  }
  require(lua, !lua_isnil(lua, kName), "redis.register_function must get a function name argument");
  require(lua, !lua_isnil(lua, kCallback), "redis.register_function must get a callback argument");
  lua_remove(lua, kTable);
}

int register_function(lua_State* lua) {
  require(lua, registered != nullptr, "redis.register_function can only be called on FUNCTION LOAD command");
  const int count = lua_gettop(lua);
  require(lua, count == 1 || count == 2, "wrong number of arguments to redis.register_function");
  Function function{{.kind = ProgramKind::kFunction, .flags = {.declared = true}}};
  if (count == 1) read_named_arguments(lua, function);
  require(lua, lua_isstring(lua, 1) != 0, "first argument to redis.register_function must be a string");
  require(lua, lua_isfunction(lua, 2), "second argument to redis.register_function must be a function");
  function.name = text_at(lua, 1);
  if (!is_valid_name(function.name)) raise_reply(lua, kBadName.text);
  const bool is_new = registered->lowercase_names.insert(lowercase(function.name)).second;
  require(lua, is_new, "Function already exists in the library");
  function.reference = luaL_ref(lua, LUA_REGISTRYINDEX);
  registered->functions.push_back(std::move(function));
  return 0;
}

// Loading must give the same result on every server, so it sees no data, clock or random number.
void push_globals_for_loading(lua_State* lua) {
  lua_newtable(lua);
  const int globals = lua_gettop(lua);
  forbid_absent_fields(lua);
  push_basic_redis_library(lua);
  lua_pushcfunction(lua, register_function);
  lua_setfield(lua, -2, "register_function");
  forbid_absent_fields(lua);
  publish_redis_library(lua, globals);
}

}  // namespace

Result<std::string> parse_library_name(std::string_view source) {
  constexpr std::string_view kOption = "name=";
  if (!source.starts_with("#!")) return fail("ERR Missing library metadata");
  const size_t line_end = source.find('\n');
  const auto words = split_words(source.substr(0, line_end));
  if (line_end == std::string_view::npos || !words) return fail("ERR Invalid library metadata");
  std::optional<std::string> name;
  for (const std::string& word : std::span(*words).subspan(1)) {
    if (!lowercase(word).starts_with(kOption)) return fail("ERR Invalid metadata value given: {}", word);
    if (name) return fail("ERR Invalid metadata value, name argument was given multiple times");
    name = word.substr(kOption.size());
  }
  if (!name) return fail("ERR Library name was not given");
  if (!is_valid_name(*name)) return kBadName;
  const std::string engine = words->front().substr(2);
  if (!equals_ignoring_case(engine, "lua")) return fail("ERR Engine '{}' not found", engine);
  return *name;
}

Status register_functions(Sandbox& sandbox, const Clock& clock, std::string_view source,
                          std::vector<Function>& functions) {
  if (const Status compiled = sandbox.compile(without_shebang(source), "@user_function"); !compiled.ok())
    return fail("ERR Error compiling function: {}", compiled.error().text);

  lua_State* lua = sandbox.state();
  push_globals_for_loading(lua);
  redirect_read_only(lua, LUA_GLOBALSINDEX);
  Registered so_far{functions};
  registered = &so_far;
  const int64_t deadline_ns = clock.steady_ns() + kLongestLoadNs;
  const auto failure = sandbox.call(0, [&](lua_State* thread) {
    if (clock.steady_ns() > deadline_ns) sandbox.abort_call(thread, "ERR FUNCTION LOAD timeout");
  });
  registered = nullptr;
  lua_pushvalue(lua, Sandbox::kGlobals);
  redirect_read_only(lua, LUA_GLOBALSINDEX);
  sandbox.tidy();

  if (failure) return fail("ERR Error registering functions: {}", failure->text);
  return functions.empty() ? fail("ERR No functions registered") : kOk;
}

}  // namespace rk::lua
