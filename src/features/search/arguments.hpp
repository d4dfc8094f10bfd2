// Reading the values of options, with the errors that Redis's search commands give.
#pragma once

#include "redkite/engine/args.hpp"

namespace rk::search {

inline constexpr std::string_view kArgumentIsMissing = "Expected an argument, but none provided";
inline constexpr std::string_view kArgumentIsMalformed = "Could not convert argument to expected type";

Status bad_arguments_for(std::string_view option, std::string_view reason);
Status unknown_argument(std::string_view word, size_t position, std::string_view owner = "<main>");
Status duplicate_property(std::string_view name);
Status property_in_schema(std::string_view name);
Status unknown_sort_property(std::string_view name);

Result<std::string_view> take_word_for(std::string_view option, Args& args);
Result<int64_t> take_integer_for(std::string_view option, Args& args, int64_t min = 0,
                                 int64_t max = INT64_MAX);
Result<double> take_double_for(std::string_view option, Args& args);
// A count, and then that many words.
Result<Argv> take_list_for(std::string_view option, Args& args);
// Gives the place of the next word among `names`, in any letter case.
Result<size_t> take_choice_for(std::string_view option, Args& args, std::span<const std::string_view> names);

}  // namespace rk::search
