// The bytes that an encoder makes. A small table can encode to any size, so they are held to the sandbox's
// limit.
#pragma once

#include "features/scripting/lua/sandbox.hpp"
#include "redkite/base/bytes.hpp"
#include "redkite/base/memory/buffer.hpp"

namespace rk::lua {

class Output {
 public:
  explicit Output(lua_State* lua) : lua_(lua), limit_(Sandbox::of(lua).limit_bytes()) {}

  size_t size() const { return buffer_.size(); }
  std::string_view view() const { return buffer_.view(); }

  void add(char byte) {
    char* place = reserve(1);
    *place = byte;
    buffer_.commit(place + 1);
  }
  void add(std::string_view bytes) { buffer_.commit(copy_bytes(reserve(bytes.size()), bytes)); }
  void push_result() const { push(lua_, view()); }

 private:
  char* reserve(size_t count) {
    if (size() + count > limit_) [[unlikely]] {
      raise(lua_, "result is larger than lua-memory-limit allows");
    }
    return buffer_.reserve(count);
  }

  lua_State* lua_;
  size_t limit_;
  Buffer buffer_;
};

}  // namespace rk::lua
