// Debian's libfmt holds this function under GCC's name for it, and clang looks for another.

#include <fmt/format.h>

template void fmt::detail::vformat_to(buffer<char>&, string_view, basic_format_args<FMT_BUFFER_CONTEXT(char)>,
                                      locale_ref);
