#include "features/scripting/redis_library.hpp"

#include <cmath>

#include <openssl/sha.h>

#include "features/scripting/lua/read_only.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/base/version.hpp"

namespace rk::lua {
namespace {

enum Replication { kReplNone, kReplAof, kReplReplica, kReplAll };

Runner& runner_of(lua_State* lua) { return *static_cast<Runner*>(lua_touserdata(lua, lua_upvalueindex(1))); }

// Not as Lua prints them, which keeps only 14 digits.
NumberText exact_text(double number) {
  const auto integer = as_integer(number);
  return integer && std::abs(number) <= 0x1p62 ? NumberText(*integer) : NumberText(number);
}

// A command's words, which last until `reset`. Their storage is reused, so that a call does not allocate.
class Words {
 public:
  // The function's arguments.
  static Result<Argv> read(lua_State* lua);
  static void reset() {
    memory::reset_scratch(words);
    memory::reset_scratch(numbers);
  }

 private:
  static inline std::vector<std::string_view> words;
  static inline std::vector<NumberText> numbers;
};

Result<Argv> Words::read(lua_State* lua) {
  static constexpr Error kNoWords{"ERR Please specify at least one argument for this redis lib call"};
  static constexpr Error kBadWord{"ERR Lua redis lib command arguments must be strings or integers"};
  const int count = lua_gettop(lua);
  if (count == 0) return kNoWords;
  numbers.reserve(count);
  for (int index = 1; index <= count; ++index) {
    const int type = lua_type(lua, index);
    if (type != LUA_TSTRING && type != LUA_TNUMBER) return kBadWord;
    words.push_back(type == LUA_TSTRING ? text_at(lua, index)
                                        : numbers.emplace_back(exact_text(lua_tonumber(lua, index))).view());
  }
  return Argv(words);
}

// Empties the stack. On success the runner has the reply.
Status run_command(lua_State* lua) {
  Runner& runner = runner_of(lua);
  auto words = Words::read(lua);
  Status status = words.ok() ? runner.run_command(*words) : words.status();
  Words::reset();
  lua_settop(lua, 0);
  if (!status.ok()) runner.count_error(status.error().text);
  return status;
}

template <bool kRaises>
int call(lua_State* lua) {
  const Status status = run_command(lua);
  if (status.ok()) {
    runner_of(lua).reply().push_to(lua);
    return 1;
  }
  push(lua, status.error().text);
  wrap_in_field(lua, "err");
  lua_pushboolean(lua, 1);
  lua_setfield(lua, -2, kFromCommandField);
  return kRaises ? lua_error(lua) : 1;
}

int catching_call(lua_State* lua) {
  const Status status = run_command(lua);
  lua_pushboolean(lua, static_cast<int>(status.ok()));
  if (status.ok()) {
    runner_of(lua).reply().push_to(lua);
  } else {
    push(lua, status.error().text);
  }
  return 2;
}

int acl_check_cmd(lua_State* lua) {
  auto words = Words::read(lua);
  auto allowed = words.ok() ? runner_of(lua).is_allowed(*words) : words.status();
  Words::reset();
  if (!allowed.ok()) raise_reply(lua, allowed.status().error().text);
  lua_pushboolean(lua, static_cast<int>(*allowed));
  return 1;
}

int reply_table(lua_State* lua, const char* field, std::string_view text) {
  const bool valid = lua_gettop(lua) == 1 && lua_type(lua, 1) == LUA_TSTRING;
  push(lua, valid ? text : "ERR wrong number or type of arguments");
  wrap_in_field(lua, valid ? field : "err");
  return 1;
}

std::string_view string_or_empty(lua_State* lua) {
  return lua_type(lua, 1) == LUA_TSTRING ? text_at(lua, 1) : "";
}

int status_reply(lua_State* lua) { return reply_table(lua, "ok", string_or_empty(lua)); }

// The first of several words is the code. A lone word gets ERR.
int error_reply(lua_State* lua) {
  std::string_view text = string_or_empty(lua);
  if (text.starts_with('-')) text.remove_prefix(1);
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  return reply_table(lua, "err",
                     fmt::format("{}{}", text.find(' ') == std::string_view::npos ? "ERR " : "", text));
}

int sha1hex(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_reply(lua, "ERR wrong number of arguments");
  push(lua, sha1_hex(text_at(lua, 1)));
  return 1;
}

int setresp(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_reply(lua, "ERR redis.setresp() requires one argument.");
  const int64_t version = truncated(lua_tonumber(lua, 1));
  if (version != 2 && version != 3) raise_reply(lua, "ERR RESP version must be 2 or 3.");
  runner_of(lua).reply().speak_resp(version);
  return 0;
}

// The AOF and replicas share one journal, so asking for either gives both.
int set_repl(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_reply(lua, "ERR redis.set_repl() requires one argument.");
  const int64_t targets = truncated(lua_tonumber(lua, 1));
  if (targets < kReplNone || targets > kReplAll)
    raise_reply(lua, "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.");
  runner_of(lua).replicate(targets != kReplNone);
  return 0;
}

int write_log(lua_State* lua) {
  const int count = lua_gettop(lua);
  if (count < 2) raise_reply(lua, "ERR redis.log() requires two arguments or more.");
  if (lua_isnumber(lua, 1) == 0) raise_reply(lua, "ERR First argument must be a number (log level).");
  const int64_t level = truncated(lua_tonumber(lua, 1));
  if (level < 0 || level > static_cast<int>(log::Level::kWarning)) raise_reply(lua, "ERR Invalid log level.");
  constexpr size_t kLongestLine = 1024;
  std::string line;
  for (int index = 2; index <= count && line.size() < kLongestLine; ++index) {
    if (lua_isstring(lua, index) == 0) continue;
    line.append(index > 2 ? " " : "").append(text_at(lua, index).substr(0, kLongestLine));
  }
  log::write(static_cast<log::Level>(level), "{}", fmt::make_format_args(line));
  return 0;
}

template <bool kAnswer>
int always(lua_State* lua) {
  lua_pushboolean(lua, static_cast<int>(kAnswer));
  return 1;
}

int do_nothing(lua_State* /*lua*/) { return 0; }

// `breakpoint` and `debug` act only under the debugger, which we lack. Scripts always replicate as commands.
constexpr luaL_Reg kFunctions[] = {
    {"acl_check_cmd", acl_check_cmd}, {"breakpoint", always<false>}, {"debug", do_nothing},
    {"error_reply", error_reply},     {"pcall", call<false>},        {"replicate_commands", always<true>},
    {"set_repl", set_repl},           {"setresp", setresp},          {"sha1hex", sha1hex},
    {"status_reply", status_reply},
};

void set_constants(lua_State* lua, std::initializer_list<std::pair<const char*, int>> constants) {
  for (const auto& [name, value] : constants) {
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, name);
  }
}

// A byte for each part: "8.8.0" is 0x080800.
int version_number(std::string_view version) {
  int number = 0;
  for (const char c : version) number = c == '.' ? number << 8 : number + (number & 0xFF) * 9 + (c - '0');
  return number;
}

}  // namespace

std::string sha1_hex(std::string_view bytes) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return to_hex(digest);
}

bool swap_for_catching_call(lua_State* lua, int index) {
  if (lua_tocfunction(lua, index) != call<true>) return false;
  lua_getupvalue(lua, index, 2);
  lua_replace(lua, index);
  return true;
}

void push_basic_redis_library(lua_State* lua) {
  lua_pushcfunction(lua, write_log);
  wrap_in_field(lua, "log");
  push(lua, kRedisVersion);
  lua_setfield(lua, -2, "REDIS_VERSION");
  set_constants(lua, {{"LOG_DEBUG", 0},
                      {"LOG_VERBOSE", 1},
                      {"LOG_NOTICE", 2},
                      {"LOG_WARNING", 3},
                      {"REDIS_VERSION_NUM", version_number(kRedisVersion)}});
}

void publish_redis_library(lua_State* lua, int globals) {
  make_read_only(lua);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, globals, "redis");
  lua_setfield(lua, globals, "server");
}

void install_redis_library(Sandbox& sandbox, Runner& runner) {
  lua_State* lua = sandbox.state();
  push_basic_redis_library(lua);
  for (const auto& [name, function] : kFunctions) {
    lua_pushlightuserdata(lua, &runner);
    lua_pushcclosure(lua, function, 1);
    lua_setfield(lua, -2, name);
  }
  lua_pushlightuserdata(lua, &runner);
  lua_pushlightuserdata(lua, &runner);
  lua_pushcclosure(lua, catching_call, 1);
  lua_pushcclosure(lua, call<true>, 2);
  lua_setfield(lua, -2, "call");
  set_constants(lua, {{"REPL_NONE", kReplNone},
                      {"REPL_AOF", kReplAof},
                      {"REPL_REPLICA", kReplReplica},
                      {"REPL_SLAVE", kReplReplica},
                      {"REPL_ALL", kReplAll}});
  publish_redis_library(lua, Sandbox::kGlobals);
}

}  // namespace rk::lua
