#include "features/search/arguments.hpp"

#include <cmath>

namespace rk::search {

Status bad_arguments_for(std::string_view option, std::string_view reason) {
  return fail("SEARCH_PARSE_ARGS Bad arguments for {}: {}", option, reason);
}

Status unknown_argument(std::string_view word, size_t position, std::string_view owner) {
  return fail("SEARCH_ARG_UNRECOGNIZED Unknown argument `{}` at position {} for {}", word, position, owner);
}

Status duplicate_property(std::string_view name) {
  return fail("SEARCH_FIELD_DUP Property `{}` specified more than once", name);
}

Status property_in_schema(std::string_view name) {
  return fail("SEARCH_INDEX_EXISTS Property `{}` already exists in schema", name);
}

Status unknown_sort_property(std::string_view name) {
  return fail("SEARCH_PROP_NOT_FOUND Property `{}` not loaded nor in schema", name);
}

Result<std::string_view> take_word_for(std::string_view option, Args& args) {
  if (!args.more()) return bad_arguments_for(option, kArgumentIsMissing);
  return args.next();
}

Result<int64_t> take_integer_for(std::string_view option, Args& args, int64_t min, int64_t max) {
  const std::optional<double> number = to_double(RK_TRY(take_word_for(option, args)));
  // Some clients write every number with a point.
  if (!number || std::abs(*number) >= 0x1p63 || std::trunc(*number) != *number)
    return bad_arguments_for(option, kArgumentIsMalformed);
  const auto integer = static_cast<int64_t>(*number);
  if (integer < min || integer > max) return bad_arguments_for(option, "Value is outside acceptable bounds");
  return integer;
}

Result<double> take_double_for(std::string_view option, Args& args) {
  const std::optional<double> number = to_double(RK_TRY(take_word_for(option, args)));
  if (!number) return bad_arguments_for(option, kArgumentIsMalformed);
  return *number;
}

Result<Argv> take_list_for(std::string_view option, Args& args) {
  const size_t count = RK_TRY(take_integer_for(option, args));
  if (count > args.remaining()) return bad_arguments_for(option, kArgumentIsMissing);
  return args.next(count);
}

Result<size_t> take_choice_for(std::string_view option, Args& args, std::span<const std::string_view> names) {
  const std::string_view word = RK_TRY(take_word_for(option, args));
  for (size_t place = 0; place < names.size(); ++place) {
    if (equals_ignoring_case(word, names[place])) return place;
  }
  return bad_arguments_for(option, "Unknown argument");
}

}  // namespace rk::search
