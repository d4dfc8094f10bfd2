#pragma once

#include <string_view>

#include "redkite/storage/record.hpp"

namespace rk {

// As OBJECT ENCODING answers.
std::string_view encoding_of(const Entry& entry);

}  // namespace rk
