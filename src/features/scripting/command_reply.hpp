// A command's reply to a script. It becomes a Lua value only after the handler has returned, since Lua may
// throw at any allocation, and a handler must never stop halfway.
#pragma once

#include <vector>

#include "features/scripting/lua/lua.hpp"
#include "redkite/base/memory/buffer.hpp"
#include "redkite/resp/reply.hpp"

namespace rk::lua {

class CommandReply final : public Reply {
 public:
  void clear();
  // Texts that would pass the limit are dropped, and the reply is then of no use.
  void limit_to(size_t bytes) { limit_bytes_ = bytes; }
  bool overflowed() const { return overflowed_; }
  // Pushes the reply, in the shapes of the protocol that it speaks.
  void push_to(lua_State* lua) const;

  Ok simple(std::string_view text) override { return add_text(Kind::kStatus, text); }
  Ok error(const Error& error) override { return add_text(Kind::kError, error.text); }
  Ok integer(int64_t value) override { return add(Kind::kInteger, value); }
  Ok bulk(std::string_view bytes) override { return add_text(Kind::kString, bytes); }
  Ok null() override { return add(resp3_ ? Kind::kNil : Kind::kBoolean, 0); }
  Ok null_array() override { return null(); }
  Ok boolean(bool value) override { return add(resp3_ ? Kind::kBoolean : Kind::kInteger, value ? 1 : 0); }
  Ok real(double value) override;
  Ok real_text(std::string_view digits) override { return add_resp3_text(Kind::kDouble, digits); }
  Ok big_number(std::string_view digits) override { return add_resp3_text(Kind::kBigNumber, digits); }
  Ok verbatim(std::string_view text, std::string_view format) override;
  Ok header(Shape shape, size_t count) override { return close(open(), count, shape); }
  Open open() override;
  Ok close(Open open, size_t count, Shape shape) override;

 private:
  enum class Kind {
    kNil,
    kBoolean,
    kInteger,
    kString,
    kStatus,
    kError,
    kDouble,
    kBigNumber,
    kVerbatim,
    kArray,
    kMap,
    kSet
  };
  struct Item {
    Kind kind;
    int64_t number;  // A value, a count of elements, or the length of its part of `texts_`.
  };
  class Reader;

  Ok add(Kind kind, int64_t number) {
    items_.push_back({kind, number});
    return kOk;
  }
  Ok add_text(Kind kind, std::string_view text);
  Ok add_resp3_text(Kind kind, std::string_view text) {
    return add_text(resp3_ ? kind : Kind::kString, text);
  }

  std::vector<Item> items_;
  Buffer texts_;
  size_t limit_bytes_ = 0;
  bool overflowed_ = false;
};

}  // namespace rk::lua
