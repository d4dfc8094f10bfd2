#include "features/scripting/script_result.hpp"

#include <algorithm>

#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk::lua {
namespace {

constexpr int kDeepestTable = 1000;

// Pushes the field only if it has this type.
bool push_field(lua_State* lua, int table, Sandbox::Slot name, int type) {
  lua_pushvalue(lua, name);
  lua_rawget(lua, table);
  if (lua_type(lua, -1) == type) return true;
  lua_pop(lua, 1);
  return false;
}

// A small table that holds itself, or another many times, has an endless reply. So this writes where it can
// be undone, and gives up at a limit. It must create no Lua value: the collector could then take elements
// from a weak table after they have been counted.
class ResultWriter {
 public:
  ResultWriter(Call& call, Sandbox& sandbox, bool script_resp3)
      : sandbox_(sandbox),
        lua_(sandbox.state()),
        stats_(call.engine().stats),
        output_(call.session().output.buffer()),
        reply_(output_, call.reply().speaks_resp3()),
        start_(output_.size()),
        limit_(start_ + sandbox.limit_bytes()),
        script_resp3_(script_resp3) {}

  Status write() {
    static constexpr Error kTooLarge{"ERR Script's reply is larger than lua-memory-limit allows"};
    write_and_pop(0);
    if (has_room()) return kOk;
    output_.truncate(start_);
    return kTooLarge;
  }

 private:
  bool has_room() const { return output_.size() <= limit_; }

  void write_and_pop(int depth) {
    const int index = lua_gettop(lua_);
    write_value(index, depth);
    lua_settop(lua_, index - 1);
  }

  Ok write_value(int index, int depth) {
    switch (lua_type(lua_, index)) {
      case LUA_TSTRING:
        return reply_.bulk(text_at(lua_, index));
      case LUA_TNUMBER:
        return reply_.integer(truncated(lua_tonumber(lua_, index)));
      case LUA_TBOOLEAN:
        if (script_resp3_) return reply_.boolean(lua_toboolean(lua_, index) != 0);
        return lua_toboolean(lua_, index) != 0 ? reply_.integer(1) : reply_.null();
      case LUA_TTABLE:
        return write_table(index, depth + 1);
      default:
        return reply_.null();
    }
  }

  Ok write_table(int table, int depth) {
    constexpr int kSlotsPerLevel = 6;
    if (depth > kDeepestTable || lua_checkstack(lua_, kSlotsPerLevel) == 0)
      return reply_.error({"ERR reached lua stack limit"});
    if (const auto text = error_text_at(lua_, table)) {
      if (!sandbox_.is_from_command(table)) stats_.count_error({*text});
      return reply_.error({*text});
    }
    if (push_field(lua_, table, Sandbox::kOkName, LUA_TSTRING)) return reply_.simple(lua_tostring(lua_, -1));
    if (push_field(lua_, table, Sandbox::kDoubleName, LUA_TNUMBER))
      return reply_.real(lua_tonumber(lua_, -1));
    if (push_field(lua_, table, Sandbox::kBigNumberName, LUA_TSTRING)) return reply_.big_number(one_line(-1));
    if (push_field(lua_, table, Sandbox::kVerbatimName, LUA_TTABLE) && write_verbatim()) return kOk;
    if (push_field(lua_, table, Sandbox::kMapName, LUA_TTABLE)) return write_keyed(Reply::Shape::kMap, depth);
    if (push_field(lua_, table, Sandbox::kSetName, LUA_TTABLE)) return write_keyed(Reply::Shape::kSet, depth);
    return write_array(table, depth);
  }

  std::string one_line(int index) const {
    std::string text(text_at(lua_, index));
    std::ranges::replace_if(
        text, [](char c) { return c == '\r' || c == '\n'; }, ' ');
    return text;
  }

  bool write_verbatim() {
    const int table = lua_gettop(lua_);
    const bool whole = push_field(lua_, table, Sandbox::kFormatName, LUA_TSTRING) &&
                       push_field(lua_, table, Sandbox::kStringName, LUA_TSTRING);
    if (whole) reply_.verbatim(text_at(lua_, -1), fmt::format("{:3}", text_at(lua_, -2)).substr(0, 3));
    lua_settop(lua_, table - 1);
    return whole;
  }

  Ok write_keyed(Reply::Shape shape, int depth) {
    const int table = lua_gettop(lua_);
    size_t count = 0;
    for (lua_pushnil(lua_); lua_next(lua_, table) != 0; lua_pop(lua_, 1)) ++count;
    reply_.header(shape, count);
    lua_pushnil(lua_);
    while (has_room() && lua_next(lua_, table) != 0) {
      lua_pushvalue(lua_, -2);
      write_and_pop(depth);
      if (shape == Reply::Shape::kMap) {
        write_and_pop(depth);
      } else {
        lua_pop(lua_, 1);
      }
    }
    return kOk;
  }

  // It ends at its first nil.
  Ok write_array(int table, int depth) {
    int count = 0;
    for (; lua_rawgeti(lua_, table, count + 1), !lua_isnil(lua_, -1); lua_pop(lua_, 1)) ++count;
    reply_.array(count);
    for (int index = 1; index <= count && has_room(); ++index) {
      lua_rawgeti(lua_, table, index);
      write_and_pop(depth);
    }
    return kOk;
  }

  Sandbox& sandbox_;
  lua_State* lua_;
  Stats& stats_;
  Buffer& output_;
  RespWriter reply_;
  size_t start_;
  size_t limit_;
  bool script_resp3_;
};

}  // namespace

std::optional<std::string_view> error_text_at(lua_State* lua, int index) {
  if (!lua_istable(lua, index) || !push_field(lua, index, Sandbox::kErrName, LUA_TSTRING))
    return std::nullopt;
  const std::string_view text = lua_tostring(lua, -1);
  lua_pop(lua, 1);
  return text;
}

Status reply_with_result(Call& call, Sandbox& sandbox, bool resp3) {
  return ResultWriter(call, sandbox, resp3).write();
}

}  // namespace rk::lua
