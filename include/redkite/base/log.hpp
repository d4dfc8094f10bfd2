// The server's log. Control characters are escaped, so that a client's text cannot forge a line.
#pragma once

#include <string>

#include "redkite/base/format.hpp"

namespace rk::log {

enum class Level { kDebug, kVerbose, kNotice, kWarning, kNothing };

// The letter that each line shows after the process ID.
enum class Role : char { kPrimary = 'M', kReplica = 'S' };

void set_level(Level level);
void set_role(Role role);
// Appends to a file from now on, instead of writing to standard output. Throws if it cannot. Each line
// opens the path anew, so the file may be rotated at any time.
void send_to_file(const std::string& path);
void copy_to_syslog(const std::string& ident, int facility);

void write(Level level, fmt::string_view format, fmt::format_args values);

template <class... Values>
void verbose(fmt::format_string<Values...> format, Values&&... values) {
  write(Level::kVerbose, text_of_format(format), fmt::make_format_args(values...));
}

template <class... Values>
void notice(fmt::format_string<Values...> format, Values&&... values) {
  write(Level::kNotice, text_of_format(format), fmt::make_format_args(values...));
}

template <class... Values>
void warning(fmt::format_string<Values...> format, Values&&... values) {
  write(Level::kWarning, text_of_format(format), fmt::make_format_args(values...));
}

}  // namespace rk::log
