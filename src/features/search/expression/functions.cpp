// The table of functions, and those that work on numbers and places.
#include "features/search/expression/functions.hpp"

#include <algorithm>
#include <cmath>

#include "redkite/base/text.hpp"
#include "types/geo/geohash.hpp"

namespace rk::search::expression {
namespace {

constexpr Error kBadPlace{"SEARCH_PARSE_ARGS Invalid geo string"};

// Redis's message, with its numbers for the kinds.
Status wrong_kind(const Arguments& arguments, size_t index, std::string_view check) {
  constexpr int kNumbers[] = {0, 3, 1, 2, 5, 8};
  return fail("SEARCH_PARSE_ARGS Invalid type ({}) for argument {} in function '{}'. {} was false.",
              kNumbers[static_cast<size_t>(arguments.values[index].kind())], index, arguments.function,
              check);
}

double number_or_nan(Value value) { return to_number(value).value_or(NAN); }

template <double (*kFunction)(double)>
Result<Value> maths(const Arguments& arguments) {
  return Value::of(kFunction(number_or_nan(arguments.values[0])));
}

Result<Value> convert_to_number(const Arguments& arguments) {
  const Value value = arguments.values[0];
  if (const auto number = to_number(value)) return Value::of(*number);
  return fail("SEARCH_PARSE_ARGS to_number: cannot convert string '{}'",
              value.is_text() ? value.text() : "(null)");
}

// A longitude and a latitude; or one value, which has both in a text or is a geohash.
Result<geo::Point> place_of(std::span<const Value> values) {
  if (values.size() == 2) return geo::Point{number_or_nan(values[0]), number_or_nan(values[1])};
  if (values[0].is_number() && !std::isnan(values[0].number())) return geo::point_of(values[0].number());
  if (!values[0].is_text()) return geo::Point{NAN, NAN};
  const std::string_view text = values[0].text();
  const size_t gap = text.find_first_of(", ");
  const size_t second = text.find_first_not_of(' ', gap + 1);
  if (gap == std::string_view::npos || second == std::string_view::npos) return kBadPlace;
  const auto longitude = parse_number(text.substr(0, gap));
  const auto latitude = parse_number(text.substr(second));
  if (!longitude || !latitude) return kBadPlace;
  return geo::Point{*longitude, *latitude};
}

Result<Value> geodistance(const Arguments& arguments) {
  const std::span<const Value> values = arguments.values;
  const size_t first_size = values.size() == 4 || (values.size() == 3 && to_number(values[0])) ? 2 : 1;
  const geo::Point from = RK_TRY(place_of(values.first(first_size)));
  const geo::Point to = RK_TRY(place_of(values.subspan(first_size)));
  return Value::of(std::round(geo::meters_between(from, to) * 100) / 100);
}

// The parser puts the row's terms before the argument.
Result<Value> matched_terms(const Arguments& arguments) {
  const Value terms = arguments.values[0];
  if (!terms.has_items() || terms.items().empty()) return Value::null();
  const double wanted = arguments.values.size() > 1 ? number_or_nan(arguments.values[1]) : 0;
  const auto most = static_cast<size_t>(wanted >= 1 && wanted < 100 ? wanted : 100);
  return Value::of(Value::Kind::kArray, terms.items().first(std::min(most, terms.items().size())));
}

constexpr Function kGeneralFunctions[] = {
    {"exists", 1, 1, nullptr},          {"case", 3, 3, nullptr},
    {"abs", 1, 1, maths<::fabs>},       {"ceil", 1, 1, maths<::ceil>},
    {"floor", 1, 1, maths<::floor>},    {"sqrt", 1, 1, maths<::sqrt>},
    {"exp", 1, 1, maths<::exp>},        {"log", 1, 1, maths<::log>},
    {"log2", 1, 1, maths<::log2>},      {"to_number", 1, 1, convert_to_number},
    {"geodistance", 2, 4, geodistance}, {"matched_terms", 0, 1, matched_terms},
};

Status check_count(const Function& function, size_t count) {
  if (count >= function.least_arguments && count <= function.most_arguments) return kOk;
  if (function.least_arguments == function.most_arguments) {
    return fail("SEARCH_EXPR Function '{}' expects {} arguments, but got {}", function.name,
                function.least_arguments, count);
  }
  return fail("SEARCH_EXPR Function '{}' expects between {} and {} arguments, but got {}", function.name,
              function.least_arguments, function.most_arguments, count);
}

}  // namespace

Result<std::string_view> Arguments::text(size_t index) const {
  if (values[index].is_text()) return values[index].text();
  if (function != "timefmt") return wrong_kind(*this, index, "VALIDATE_ARG__STRING(v, 0)");
  return wrong_kind({"time", values, workspace}, index, "VALIDATE_ARG__TYPE(v, RSValueType_String)");
}

Result<double> Arguments::number(size_t index) const {
  if (values[index].is_number()) return values[index].number();
  return wrong_kind(*this, index, "VALIDATE_ARG__TYPE(v, RSValueType_Number)");
}

Result<const Function*> find_function(std::string_view name, size_t argument_count) {
  for (const auto family :
       {std::span<const Function>(kGeneralFunctions), text_functions(), time_functions()}) {
    for (const Function& function : family) {
      if (!equals_ignoring_case(function.name, name)) continue;
      RK_TRY(check_count(function, argument_count));
      return &function;
    }
  }
  return fail("SEARCH_EXPR Unknown function name '{}'", name);
}

}  // namespace rk::search::expression
