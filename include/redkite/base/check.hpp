// Checks of our own invariants. A failed one names itself and ends the process, because going on would
// corrupt data. Never use them on a client's input, which gets a Status.
#pragma once

namespace rk {

[[noreturn, gnu::cold]] void check_failed(const char* condition, const char* file, int line);

#ifdef NDEBUG
inline constexpr bool kDebugChecks = false;
#else
inline constexpr bool kDebugChecks = true;
#endif

}  // namespace rk

// In every build: for conditions that cost next to nothing.
#define RK_CHECK(...)                                  \
  (__builtin_expect(static_cast<bool>(__VA_ARGS__), 1) \
       ? void()                                        \
       : ::rk::check_failed(#__VA_ARGS__, __FILE__, __LINE__))

// In debug builds only: for the hot path, and for conditions that take work.
#define RK_DCHECK(...) (::rk::kDebugChecks ? RK_CHECK(__VA_ARGS__) : void())
