#include "features/scripting/command_reply.hpp"

#include "redkite/base/bytes.hpp"
#include "redkite/base/numbers.hpp"

namespace rk::lua {

class CommandReply::Reader {
 public:
  Reader(lua_State* lua, const CommandReply& reply)
      : lua_(lua), item_(reply.items_.data()), text_(reply.texts_.view().data()) {}

  void push_next() {
    const auto [kind, number] = *item_++;
    switch (kind) {
      case Kind::kNil:
        return lua_pushnil(lua_);
      case Kind::kBoolean:
        return lua_pushboolean(lua_, static_cast<int>(number));
      case Kind::kInteger:
        return lua_pushnumber(lua_, static_cast<double>(number));
      case Kind::kString:
        return push_text(number);
      case Kind::kStatus:
        return push_text_field("ok", number);
      case Kind::kError:
        return push_text_field("err", number);
      case Kind::kBigNumber:
        return push_text_field("big_number", number);
      case Kind::kDouble:
        return push_double(number);
      case Kind::kVerbatim:
        return push_verbatim(number);
      case Kind::kArray:
        return push_array(static_cast<int>(number));
      case Kind::kMap:
      case Kind::kSet:
        return push_keyed(kind == Kind::kMap, static_cast<int>(number));
    }
  }

 private:
  void push_text(size_t size) { lua::push(lua_, {std::exchange(text_, text_ + size), size}); }

  void push_text_field(const char* name, size_t size) {
    push_text(size);
    wrap_in_field(lua_, name);
  }

  void push_double(size_t size) {
    push_text(size);
    lua_pushnumber(lua_, lua_tonumber(lua_, -1));
    lua_remove(lua_, -2);
    wrap_in_field(lua_, "double");
  }

  // The text is the next item.
  void push_verbatim(size_t format_size) {
    push_text_field("format", format_size);
    push_next();
    lua_setfield(lua_, -2, "string");
    wrap_in_field(lua_, "verbatim_string");
  }

  void push_table(int elements, int fields) {
    constexpr int kSlotsPerLevel = 6;
    luaL_checkstack(lua_, kSlotsPerLevel, "reply is too deep");
    lua_createtable(lua_, elements, fields);
  }

  void push_array(int count) {
    push_table(count, 0);
    for (int index = 1; index <= count; ++index) {
      push_next();
      lua_rawseti(lua_, -2, index);
    }
  }

  void push_keyed(bool has_values, int count) {
    push_table(0, count);
    for (int done = 0; done < count; ++done) {
      push_next();
      if (has_values) {
        push_next();
      } else {
        lua_pushboolean(lua_, 1);
      }
      lua_rawset(lua_, -3);
    }
    wrap_in_field(lua_, has_values ? "map" : "set");
  }

  lua_State* lua_;
  const Item* item_;
  const char* text_;
};

void CommandReply::clear() {
  constexpr size_t kMostBytesKept = size_t{64} * 1024;
  if (items_.capacity() * sizeof(Item) + texts_.capacity() > kMostBytesKept) [[unlikely]] {
    items_ = std::vector<Item>();
    texts_ = Buffer();
  }
  items_.clear();
  texts_.clear();
  overflowed_ = false;
}

void CommandReply::push_to(lua_State* lua) const {
  if (items_.empty()) {
    lua_pushnil(lua);
  } else {
    Reader(lua, *this).push_next();
  }
}

Ok CommandReply::add_text(Kind kind, std::string_view text) {
  overflowed_ |= texts_.size() + text.size() > limit_bytes_;
  if (!overflowed_) texts_.commit(copy_bytes(texts_.reserve(text.size()), text));
  return add(kind, std::ssize(text));
}

Ok CommandReply::real(double value) { return real_text(NumberText(value)); }

Ok CommandReply::verbatim(std::string_view text, std::string_view format) {
  if (resp3_) add_text(Kind::kVerbatim, format);
  return bulk(text);
}

Reply::Open CommandReply::open() {
  add(Kind::kArray, 0);
  return {items_.size() - 1};
}

Ok CommandReply::close(Open open, size_t count, Shape shape) {
  Item& item = items_[open.position];
  item.number = static_cast<int64_t>(shape == Shape::kMap && !resp3_ ? 2 * count : count);
  if (resp3_ && shape == Shape::kMap) item.kind = Kind::kMap;
  if (resp3_ && shape == Shape::kSet) item.kind = Kind::kSet;
  return kOk;
}

}  // namespace rk::lua
