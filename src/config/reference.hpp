// The settings reference, docs/settings.md, made from the declarations.
#pragma once

#include <string>

namespace rk {

std::string settings_reference();

}  // namespace rk
