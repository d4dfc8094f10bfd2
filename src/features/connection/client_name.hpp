#pragma once

#include <algorithm>
#include <string_view>

#include "redkite/base/status.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

inline constexpr Error kBadClientName{
    "ERR Client names cannot contain spaces, newlines or special characters."};

// Whether a client's text can stand as one field of CLIENT LIST.
inline bool is_one_printable_word(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

// What a client has said about itself. It lives in the session's state.
struct ClientNames {
  static const ClientNames& of(const Session& session) {
    static const ClientNames none;
    const auto* names = session.state.find<ClientNames>();
    return names != nullptr ? *names : none;
  }

  std::string name;
  std::string library_name;
  std::string library_version;
};

}  // namespace rk
