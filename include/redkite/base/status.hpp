// How commands fail. A Status is one pointer to a finished error reply, so failing costs no throw, allocation
// or log line. Exceptions are for startup; assertions are for our own bugs.
#pragma once

#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include <fmt/core.h>

namespace rk {

// The text of an error reply, starting with its code: "ERR syntax error". Declare these constexpr.
struct Error {
  std::string_view text;

  constexpr std::string_view code() const { return text.substr(0, text.find(' ')); }
};

// Success. Reply methods return it, so that a handler can end with `return reply.integer(n)`.
struct Ok {};
inline constexpr Ok kOk;

class [[nodiscard]] Status {
 public:
  constexpr Status(Ok = kOk) {}
  constexpr Status(const Error& error) : error_(&error) {}
  Status(Error&&) = delete;

  constexpr bool ok() const { return error_ == nullptr; }
  constexpr const Error& error() const { return *error_; }
  constexpr bool is(const Error& error) const { return error_ == &error; }

  // The same shape as Result, for RK_TRY.
  constexpr Status status() const { return *this; }
  constexpr void take() const {}

 private:
  const Error* error_ = nullptr;
};

template <class T>
class [[nodiscard]] Result {
 public:
  template <class U = T>
  requires(std::is_convertible_v<U, T> && !std::is_same_v<std::remove_cvref_t<U>, Status>) Result(U&& value)
      : value_(std::forward<U>(value)) {}
  Result(const Error& error) : status_(error) {}
  Result(Status failure) : status_(failure) {}

  bool ok() const { return status_.ok(); }
  Status status() const { return status_; }
  T& operator*() { return *value_; }
  T* operator->() { return &*value_; }
  T take() { return std::move(*value_); }

 private:
  Status status_ = kOk;
  std::optional<T> value_;
};

// Gives the value of a Result, or returns the error of a Result or Status from the calling function.
#define RK_TRY(...)                      \
  ({                                     \
    auto rk_outcome = (__VA_ARGS__);     \
    if (!rk_outcome.ok()) [[unlikely]] { \
      return rk_outcome.status();        \
    }                                    \
    rk_outcome.take();                   \
  })

Status vfail(fmt::string_view format, fmt::format_args values);

// An error whose text depends on the request. It is valid until this thread's next call of fail.
template <class... Values>
Status fail(fmt::format_string<Values...> format, Values&&... values) {
  return vfail(format, fmt::make_format_args(values...));
}

}  // namespace rk
