// The functions on Unix times in seconds, all in UTC. They give null for what is no such time.
#include <cmath>
#include <ctime>
#include <string>

#include "features/search/expression/functions.hpp"

namespace rk::search::expression {
namespace {

std::optional<std::tm> calendar_of(std::optional<double> seconds) {
  const std::optional<time_t> whole = seconds ? to_whole(std::trunc(*seconds)) : std::nullopt;
  std::tm calendar;
  if (!whole || gmtime_r(&*whole, &calendar) == nullptr) return std::nullopt;
  return calendar;
}

std::optional<double> seconds_since_1970(const Arguments& arguments) {
  const auto seconds = to_number(arguments.values[0]);
  return seconds >= 0 ? seconds : std::nullopt;
}

template <int kSeconds>
Result<Value> round_down(const Arguments& arguments) {
  const auto seconds = seconds_since_1970(arguments);
  return seconds ? Value::of(std::floor(*seconds / kSeconds) * kSeconds) : Value::null();
}

Result<Value> start_of_month(const Arguments& arguments) {
  const auto calendar = calendar_of(seconds_since_1970(arguments));
  if (!calendar) return Value::null();
  std::tm start{.tm_mday = 1, .tm_mon = calendar->tm_mon, .tm_year = calendar->tm_year};
  return Value::of(static_cast<double>(timegm(&start)));
}

template <int std::tm::*kPart, int kBase = 0>
Result<Value> part_of_date(const Arguments& arguments) {
  const auto calendar = calendar_of(seconds_since_1970(arguments));
  return calendar ? Value::of(static_cast<double>(*calendar.*kPart) + kBase) : Value::null();
}

Result<Value> timefmt(const Arguments& arguments) {
  const std::string pattern(arguments.values.size() > 1 ? RK_TRY(arguments.text(1)) : "%FT%TZ");
  const auto calendar = calendar_of(to_number(arguments.values[0]));
  char text[1024];
  const size_t size = calendar ? std::strftime(text, sizeof text, pattern.c_str(), &*calendar) : 0;
  return size == 0 ? Value::null() : Value::of({text, size}).kept_in(arguments.workspace.arena);
}

Result<Value> parsetime(const Arguments& arguments) {
  const std::string text(RK_TRY(arguments.text(0)));
  const std::string pattern(RK_TRY(arguments.text(1)));
  std::tm calendar{};
  if (strptime(text.c_str(), pattern.c_str(), &calendar) == nullptr) return Value::null();
  return Value::of(static_cast<double>(timegm(&calendar)));
}

constexpr Function kTimeFunctions[] = {
    {"timefmt", 1, 2, timefmt},
    {"parsetime", 2, 2, parsetime},
    {"minute", 1, 1, round_down<60>},
    {"hour", 1, 1, round_down<3600>},
    {"day", 1, 1, round_down<86400>},
    {"month", 1, 1, start_of_month},
    {"dayofweek", 1, 1, part_of_date<&std::tm::tm_wday>},
    {"dayofmonth", 1, 1, part_of_date<&std::tm::tm_mday>},
    {"dayofyear", 1, 1, part_of_date<&std::tm::tm_yday>},
    {"monthofyear", 1, 1, part_of_date<&std::tm::tm_mon>},
    {"year", 1, 1, part_of_date<&std::tm::tm_year, 1900>},
};

}  // namespace

std::span<const Function> time_functions() { return kTimeFunctions; }

}  // namespace rk::search::expression
