// How commands fail. A Status is one pointer to a finished error reply, so failing with a constant
// error costs no throw, allocation or log line. Exceptions are for startup; assertions are for our own bugs.
#pragma once

#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "redkite/base/check.hpp"
#include "redkite/base/format.hpp"

namespace rk {

// The text of an error reply, starting with its code: "ERR syntax error". Declare these constexpr.
struct Error {
  std::string_view text;
  bool is_formatted = false;  // Made by fail(), and freed with the last Status that holds it.

  constexpr std::string_view code() const { return text.substr(0, text.find(' ')); }
};

// Success. Reply methods return it, so that a handler can end with `return reply.integer(n)`.
struct Ok {};
inline constexpr Ok kOk;

// Copies of one Status belong to one thread at a time.
class [[nodiscard]] Status {
 public:
  Status(Ok = kOk) {}
  Status(const Error& error) : error_(&error) { hold(); }
  Status(Error&&) = delete;
  Status(const Status& other) : error_(other.error_) { hold(); }
  Status(Status&& other) noexcept : error_(std::exchange(other.error_, nullptr)) {}
  Status& operator=(Status other) noexcept {
    std::swap(error_, other.error_);
    return *this;
  }
  ~Status() {
    if (is_formatted()) release_formatted(*error_);
  }

  bool ok() const { return error_ == nullptr; }
  bool is(const Error& error) const { return error_ == &error; }
  // It lives for as long as some Status holds it.
  const Error& error() const {
    RK_DCHECK(!ok());
    return *error_;
  }

  // The same shape as Result, for RK_TRY.
  Status status() const& { return *this; }
  Status status() && { return std::move(*this); }
  void take() const {}

 private:
  [[gnu::cold]] static void hold_formatted(const Error& error) noexcept;
  [[gnu::cold]] static void release_formatted(const Error& error) noexcept;

  bool is_formatted() const { return error_ != nullptr && error_->is_formatted; }
  void hold() const {
    if (is_formatted()) hold_formatted(*error_);
  }

  const Error* error_ = nullptr;
};

template <class T>
class [[nodiscard]] Result {
 public:
  template <class U = T>
  requires(std::is_convertible_v<U, T> && !std::is_same_v<std::remove_cvref_t<U>, Status>) Result(U&& value)
      : value_(std::forward<U>(value)) {}
  Result(const Error& error) : status_(error) {}
  Result(Status failure) : status_(std::move(failure)) {}

  bool ok() const { return status_.ok(); }
  Status status() const& { return status_; }
  Status status() && { return std::move(status_); }
  T& operator*() { return *value_; }
  T* operator->() { return &*value_; }
  T take() { return std::move(*value_); }

 private:
  Status status_ = kOk;
  std::optional<T> value_;
};

// Gives the value of a Result, or returns the error of a Result or Status from the calling function.
#define RK_TRY(...)                          \
  ({                                         \
    auto rk_outcome = (__VA_ARGS__);         \
    if (!rk_outcome.ok()) [[unlikely]] {     \
      return std::move(rk_outcome).status(); \
    }                                        \
    rk_outcome.take();                       \
  })

Status vfail(fmt::string_view format, fmt::format_args values);

// An error whose text depends on the request.
template <class... Values>
Status fail(fmt::format_string<Values...> format, Values&&... values) {
  return vfail(text_of_format(format), fmt::make_format_args(values...));
}

}  // namespace rk
