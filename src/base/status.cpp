#include "redkite/base/status.hpp"

#include <string>

namespace rk {
namespace {

struct FormattedError : Error {
  explicit FormattedError(std::string formatted) : storage(std::move(formatted)) {
    storage.erase(storage.find_last_not_of("\r\n") + 1);  // As Redis does.
    text = storage;
    is_formatted = true;
  }

  std::string storage;
  mutable size_t holders = 0;
};

}  // namespace

void Status::hold_formatted(const Error& error) noexcept {
  ++static_cast<const FormattedError&>(error).holders;
}

void Status::release_formatted(const Error& error) noexcept {
  const auto& formatted = static_cast<const FormattedError&>(error);
  if (--formatted.holders == 0) delete &formatted;
}

Status vfail(fmt::string_view format, fmt::format_args values) {
  return *new FormattedError(fmt::vformat(format, values));
}

}  // namespace rk
