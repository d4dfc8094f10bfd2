// Replaces Lua's interning of strings, through the linker's --wrap.
//
// Lua 5.1 hashes at most 32 of a string's bytes. Long keys or JSON texts that differ in a few places then all
// collide, and reading n of them takes n^2 steps. No API reaches the hash, so this file knows the start of
// three private structures. Lua 5.1.5 is the last of its line: they will not change.

#include <climits>

#include "features/scripting/lua/lua.hpp"
#include "redkite/base/bytes.hpp"
#include "redkite/base/hash.hpp"

static_assert(std::string_view(LUA_RELEASE) == "Lua 5.1.5");

void* luaM_realloc_(lua_State* lua, void* block, size_t old_size, size_t new_size);
void luaS_resize(lua_State* lua, int bucket_count);

namespace rk::lua {

// Its bytes and a NUL follow.
struct InternedString {
  char* bytes() { return reinterpret_cast<char*>(this + 1); }

  InternedString* next;
  uint8_t type;
  uint8_t marks;
  uint8_t keyword;
  uint32_t hash;
  size_t size;
};

namespace {

// The collector's two whites take turns to mean "not reached".
constexpr uint8_t kWhites = 0b11;

struct GlobalState {
  InternedString*& bucket(uint32_t hash) const { return buckets[hash & (bucket_count - 1)]; }

  InternedString** buckets;
  uint32_t string_count;
  int bucket_count;
  lua_Alloc allocator;
  void* allocator_data;
  uint8_t live_white;
};

struct ThreadState {
  void* next;
  uint8_t type, marks, status;
  void* top;
  void* base;
  GlobalState* global;
};

// Up to the length of any likely field name it is Redis's hash, so that `pairs` takes Redis's order.
uint32_t hash_for_lua(std::string_view text) {
  constexpr size_t kLongestName = 128;
  if (text.size() > kLongestName) return hash_of(text);
  uint32_t hash = text.size();
  for (size_t left = text.size(); left-- > 0;)
    hash ^= (hash << 5) + (hash >> 2) + static_cast<uint8_t>(text[left]);
  return hash;
}

}  // namespace

[[gnu::used]] InternedString* intern(lua_State* lua, const char* bytes,
                                     size_t size) asm("__wrap_" REDKITE_LUA_INTERN);

InternedString* intern(lua_State* lua, const char* bytes, size_t size) {
  GlobalState& global = *reinterpret_cast<ThreadState*>(lua)->global;
  const std::string_view text(bytes, size);
  const uint32_t hash = hash_for_lua(text);
  for (InternedString* known = global.bucket(hash); known != nullptr; known = known->next) {
    if (known->hash != hash || std::string_view(known->bytes(), known->size) != text) continue;
    const bool awaits_sweep = (known->marks & ~global.live_white & kWhites) != 0;
    if (awaits_sweep) known->marks ^= kWhites;
    return known;
  }

  auto* fresh =
      static_cast<InternedString*>(luaM_realloc_(lua, nullptr, 0, sizeof(InternedString) + size + 1));
  *fresh = {
      global.bucket(hash), LUA_TSTRING, static_cast<uint8_t>(global.live_white & kWhites), 0, hash, size};
  *copy_bytes(fresh->bytes(), text) = '\0';
  global.bucket(hash) = fresh;
  if (++global.string_count > static_cast<uint32_t>(global.bucket_count) &&
      global.bucket_count <= INT_MAX / 2)
    luaS_resize(lua, 2 * global.bucket_count);
  return fresh;
}

}  // namespace rk::lua
