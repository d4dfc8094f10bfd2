// A libfmt 9 that GCC has built holds this function under GCC's name for it, and clang looks for another.

#include <fmt/format.h>

#if defined(__clang__) && FMT_VERSION / 10000 == 9
template void fmt::detail::vformat_to(buffer<char>&, string_view, basic_format_args<FMT_BUFFER_CONTEXT(char)>,
                                      locale_ref);
#endif
