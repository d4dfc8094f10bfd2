#include "redkite/base/status.hpp"

#include <string>

namespace rk {

Status vfail(fmt::string_view format, fmt::format_args values) {
  thread_local std::string text;
  thread_local Error error;
  text = fmt::vformat(format, values);            // Not in place: a value may be a view of the last error.
  text.erase(text.find_last_not_of("\r\n") + 1);  // As Redis does.
  error.text = text;
  return error;
}

}  // namespace rk
