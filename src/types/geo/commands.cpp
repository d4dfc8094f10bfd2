// Adding and reading places. A set of places is a sorted set whose scores are geohashes.
#include "types/geo/commands.hpp"

#include <cmath>

#include "redkite/engine/command_table.hpp"

namespace rk {

using geo::Point;

Result<Point> take_point(Args& args) {
  const double longitude = RK_TRY(parse_double(args.next()));
  const double latitude = RK_TRY(parse_double(args.next()));
  if (!geo::can_be_indexed({longitude, latitude})) {
    return fail("ERR invalid longitude,latitude pair {:f},{:f}", longitude, latitude);
  }
  return Point{longitude, latitude};
}

Result<double> take_meters_per_unit(Args& args) {
  static constexpr Error kBadUnit{"ERR unsupported unit provided. please use M, KM, FT, MI"};
  if (args.take("M")) return 1.0;
  if (args.take("KM")) return 1000.0;
  if (args.take("FT")) return 0.3048;
  if (args.take("MI")) return 1609.34;
  return kBadUnit;
}

std::optional<Point> place_of(const SortedSet& places, std::string_view name) {
  const auto score = places.score_of(name);
  return score ? std::optional(geo::point_of(*score)) : std::nullopt;
}

Ok reply_with_distance(Reply& reply, double distance) {
  constexpr int64_t kScale = 10'000;
  const int64_t scaled = std::llrint(distance * kScale);
  char text[32];
  char* point = std::to_chars(text, std::end(text), scaled / kScale).ptr;
  // The leading 1 keeps the decimals' zeros, and the point takes its place.
  char* end = std::to_chars(point, std::end(text), kScale + scaled % kScale).ptr;
  *point = '.';
  return reply.bulk({text, end});
}

namespace {

Status geoadd(Call& call) {
  bool nx = false;
  bool xx = false;
  bool count_changed = false;
  Args args(call.args_from(2));
  while (true) {
    if (args.take("NX"))
      nx = true;
    else if (args.take("XX"))
      xx = true;
    else if (args.take("CH"))
      count_changed = true;
    else
      break;
  }
  if (!args.more() || args.remaining() % 3 != 0 || (nx && xx)) return err::kSyntax;
  for (Args check = args; check.more(); check.next()) RK_TRY(take_point(check));

  auto places = RK_TRY(call.edit<SortedSet>(call.arg(1), kZadd));
  const size_t old_size = places->size();
  while (args.more()) {
    const double score = geo::score_of(*take_point(args));
    places->update(args.next(), [&](std::optional<double> old) {
      return (old ? nx : xx) ? std::nullopt : std::optional(score);
    });
  }
  return call.reply().value(count_changed ? places->changes() : places->size() - old_size);
}

Status geopos(Call& call) {
  const auto places = RK_TRY(call.read<SortedSet>(call.arg(1)));
  call.reply().array(call.arg_count() - 2);
  for (const std::string_view name : call.args_from(2)) {
    const auto point = place_of(*places, name);
    if (point) {
      call.reply().array_of(point->longitude, point->latitude);
    } else {
      call.reply().null_array();
    }
  }
  return kOk;
}

Status geohash(Call& call) {
  const auto places = RK_TRY(call.read<SortedSet>(call.arg(1)));
  call.reply().array(call.arg_count() - 2);
  for (const std::string_view name : call.args_from(2)) {
    const auto point = place_of(*places, name);
    if (point) {
      call.reply().bulk(geo::geohash_text(*point));
    } else {
      call.reply().null();
    }
  }
  return kOk;
}

Status geodist(Call& call) {
  Args args(call.args_from(4));
  if (args.remaining() > 1) return err::kSyntax;
  const double meters_per_unit = args.more() ? RK_TRY(take_meters_per_unit(args)) : 1;
  const auto places = RK_TRY(call.read<SortedSet>(call.arg(1)));
  const auto from = place_of(*places, call.arg(2));
  const auto to = place_of(*places, call.arg(3));
  if (!from || !to) return call.reply().null();
  return reply_with_distance(call.reply(), geo::meters_between(*from, *to) / meters_per_unit);
}

// clang-format off
constexpr Command kCommands[] = {
    {"geoadd", geoadd, min_words(5), kWrite | kGrows | kQuick, {key(use::kUpdate)},
     "key [NX | XX] [CH] longitude latitude member [longitude latitude member ...]", "Adds or moves places."},
    {"geopos", geopos, min_words(2), kRead | kQuick | kByMember, {key(use::kRead)},
     "key [member ...]", "Gives places' longitudes and latitudes."},
    {"geohash", geohash, min_words(2), kRead | kQuick | kByMember, {key(use::kRead)},
     "key [member ...]", "Gives places' standard geohashes."},
    {"geodist", geodist, min_words(4), kRead | kQuick | kByMember, {key(use::kRead)},
     "key member1 member2 [M | KM | FT | MI]", "Gives the distance between two places."},
};
// clang-format on

}  // namespace

void add_geo_commands(CommandTable& table) { table.add(Group::kGeo, kCommands); }

}  // namespace rk
