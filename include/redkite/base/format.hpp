// The text of a format that fmt has checked, for passing on to a function that is no template.
#pragma once

#include <fmt/format.h>

namespace rk {

fmt::string_view text_of_format(const auto& format) {
#if FMT_VERSION < 100000
  return format;
#else
  return format.get();
#endif
}

}  // namespace rk
