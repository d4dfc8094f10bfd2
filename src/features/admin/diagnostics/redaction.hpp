// What MONITOR and SLOWLOG may show of a command.
#pragma once

#include <string_view>
#include <vector>

namespace rk {

class Call;

// The call's words, with "(redacted)" for each that is, or was perhaps meant as, a secret.
std::vector<std::string_view> redacted_words(const Call& call);

}  // namespace rk
