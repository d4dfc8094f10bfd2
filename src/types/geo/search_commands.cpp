// GEOSEARCH, GEORADIUS and their relatives.
#include <algorithm>

#include "redkite/engine/command_table.hpp"
#include "redkite/engine/session.hpp"
#include "types/geo/area.hpp"
#include "types/geo/commands.hpp"

namespace rk {
namespace {

using geo::Match;
using geo::Point;

constexpr Event kRadiusStore{"georadiusstore", kSortedSetEvents};
constexpr Event kSearchStore{"geosearchstore", kSortedSetEvents};

// One run of GEOSEARCH, GEORADIUS or a relative. The `take` methods parse parts of the request.
class Search {
 public:
  enum Grammar { kRadius, kRadiusOrStore, kSearch, kSearchAndStore };

  Search(Call& call, const SortedSet& places, Grammar grammar)
      : call_(call), places_(places), grammar_(grammar) {
    if (grammar == kSearchAndStore) target_ = call.arg(1);
  }

  Status take_center_point(Args& args) {
    shape_.center = RK_TRY(take_point(args));
    from_point_ = true;
    return kOk;
  }

  Status take_center_member(Args& args) {
    static constexpr Error kNoMember{"ERR could not decode requested zset member"};
    const auto center = place_of(places_, args.next());
    if (!center && places_.exists()) return kNoMember;
    shape_.center = center.value_or(Point());
    from_member_ = true;
    return kOk;
  }

  // radius unit
  Status take_radius(Args& args) {
    static constexpr Error kBadRadius{"ERR need numeric radius"};
    static constexpr Error kNegative{"ERR radius cannot be negative"};
    const double radius = RK_TRY(parse_double(args.next(), kBadRadius));
    if (radius < 0) return kNegative;
    meters_per_unit_ = RK_TRY(take_meters_per_unit(args));
    shape_.half_width_meters = shape_.half_height_meters = radius * meters_per_unit_;
    by_radius_ = true;
    return kOk;
  }

  Status finish(Args options) {
    while (options.more()) RK_TRY(take_option(options));
    RK_TRY(check_options());
    const std::vector<Match> matches = find_matches();
    return target_ ? store(matches) : reply_with(matches);
  }

 private:
  bool is_geosearch() const { return grammar_ == kSearch || grammar_ == kSearchAndStore; }
  size_t detail_count() const { return with_distance_ + with_hash_ + with_point_; }

  // width height unit
  Status take_box(Args& args) {
    static constexpr Error kBadWidth{"ERR need numeric width"};
    static constexpr Error kBadHeight{"ERR need numeric height"};
    static constexpr Error kNegative{"ERR height or width cannot be negative"};
    const double width = RK_TRY(parse_double(args.next(), kBadWidth));
    const double height = RK_TRY(parse_double(args.next(), kBadHeight));
    if (width < 0 || height < 0) return kNegative;
    meters_per_unit_ = RK_TRY(take_meters_per_unit(args));
    shape_.half_width_meters = width / 2 * meters_per_unit_;
    shape_.half_height_meters = height / 2 * meters_per_unit_;
    shape_.is_box = true;
    return kOk;
  }

  // count longitude latitude ...
  Status take_polygon(Args& args) {
    constexpr int64_t kFewestCorners = 3;
    const auto most_corners = static_cast<int64_t>((args.remaining() - 1) / 2);
    std::vector<Point> corners(RK_TRY(parse_integer_between(args.next(), kFewestCorners, most_corners)));
    for (Point& corner : corners) corner = RK_TRY(take_point(args));
    shape_ = geo::Shape::polygon(std::move(corners));
    return kOk;
  }

  Status take_count(Args& args) {
    static constexpr Error kBadCount{"ERR COUNT must be > 0"};
    const int64_t count = RK_TRY(parse_integer(args.next()));
    if (count <= 0) return kBadCount;
    count_ = count;
    return kOk;
  }

  enum class Stored { kPosition, kDistance };

  Status take_target(Args& args, Stored stored) {
    target_ = args.next();
    stores_distance_ = stored == Stored::kDistance;
    return kOk;
  }

  Status take_option(Args& args) {
    if (is_geosearch()) {
      if (!from_point_ && args.take("FROMMEMBER", 1)) return take_center_member(args);
      if (!from_member_ && args.take("FROMLONLAT", 2)) return take_center_point(args);
      if (!shape_.is_box && args.take("BYRADIUS", 2)) return take_radius(args);
      if (!by_radius_ && args.take("BYBOX", 3)) return take_box(args);
      // Valkey has this, and logs it as it was typed. To our clients it is an error, as in Redis.
      if (call_.session().replays && args.take("BYPOLYGON", 1)) return take_polygon(args);
    } else if (grammar_ == kRadiusOrStore) {
      if (args.take("STORE", 1)) return take_target(args, Stored::kPosition);
      if (args.take("STOREDIST", 1)) return take_target(args, Stored::kDistance);
    }
    if (args.take("COUNT", 1)) return take_count(args);
    if (args.take("ANY"))
      any_ = true;
    else if (args.take("ASC"))
      order_ = Order::kAscending;
    else if (args.take("DESC"))
      order_ = Order::kDescending;
    else if (args.take("WITHDIST"))
      with_distance_ = true;
    else if (args.take("WITHHASH"))
      with_hash_ = true;
    else if (args.take("WITHCOORD"))
      with_point_ = true;
    else if (grammar_ == kSearchAndStore && args.take("STOREDIST"))
      stores_distance_ = true;
    else
      return err::kSyntax;
    return kOk;
  }

  Status check_options() const {
    static constexpr Error kAnyWithoutCount{"ERR the ANY argument requires COUNT argument"};
    if (target_ && detail_count() > 0) {
      return fail("ERR {} is not compatible with WITHDIST, WITHHASH and WITHCOORD options",
                  is_geosearch() ? "GEOSEARCHSTORE" : "STORE option in GEORADIUS");
    }
    const bool needs_shape = is_geosearch() && shape_.corners.empty();
    if (needs_shape && !from_member_ && !from_point_) {
      return fail("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for {}", call_.arg(0));
    }
    if (needs_shape && !by_radius_ && !shape_.is_box) {
      return fail("ERR exactly one of BYRADIUS and BYBOX can be specified for {}", call_.arg(0));
    }
    if (any_ && !count_) return kAnyWithoutCount;
    return kOk;
  }

  std::vector<Match> find_matches() const {
    const size_t count = count_.value_or(SIZE_MAX);
    std::vector<Match> matches = geo::find_within(shape_, places_, any_ ? count : SIZE_MAX);
    // COUNT without ANY means the nearest.
    const bool sorts = order_ || (count_ && !any_);
    if (sorts || with_distance_ || stores_distance_) {
      for (Match& match : matches) match.meters = geo::meters_between(shape_.center, match.point);
    }
    if (sorts) geo::keep_first(matches, order_.value_or(Order::kAscending), count);
    return matches;
  }

  Ok store(const std::vector<Match>& matches) const {
    SortedSet::Loader loader(matches.size());
    for (const auto& [place, point, meters] : matches) {
      loader.add(place.name, stores_distance_ ? meters / meters_per_unit_ : place.score);
    }
    return store_sorted_set(call_, *target_, loader, is_geosearch() ? kSearchStore : kRadiusStore);
  }

  Ok reply_with(const std::vector<Match>& matches) const {
    Reply& reply = call_.reply();
    reply.array(matches.size());
    for (const auto& [place, point, meters] : matches) {
      if (detail_count() > 0) reply.array(1 + detail_count());
      reply.bulk(place.name);
      if (with_distance_) reply_with_distance(reply, meters / meters_per_unit_);
      if (with_hash_) reply.integer(static_cast<int64_t>(place.score));
      if (with_point_) reply.array_of(point.longitude, point.latitude);
    }
    return kOk;
  }

  Call& call_;
  const SortedSet& places_;
  Grammar grammar_;

  geo::Shape shape_;
  double meters_per_unit_ = 1;
  bool from_member_ = false;
  bool from_point_ = false;
  bool by_radius_ = false;

  std::optional<Order> order_;
  std::optional<size_t> count_;
  bool any_ = false;

  bool with_distance_ = false;
  bool with_hash_ = false;
  bool with_point_ = false;
  std::optional<std::string_view> target_;
  bool stores_distance_ = false;
};

template <Search::Grammar kGrammar>
Status geosearch(Call& call) {
  constexpr size_t kSource = kGrammar == Search::kSearchAndStore ? 2 : 1;
  const auto places = RK_TRY(call.read<SortedSet>(call.arg(kSource)));
  return Search(call, *places, kGrammar).finish(Args(call.args_from(kSource + 1)));
}

template <Search::Grammar kGrammar>
Status georadius(Call& call) {
  const auto places = RK_TRY(call.read<SortedSet>(call.arg(1)));
  Search search(call, *places, kGrammar);
  Args args(call.args_from(2));
  RK_TRY(search.take_center_point(args));
  RK_TRY(search.take_radius(args));
  return search.finish(args);
}

template <Search::Grammar kGrammar>
Status georadiusbymember(Call& call) {
  const auto places = RK_TRY(call.read<SortedSet>(call.arg(1)));
  Search search(call, *places, kGrammar);
  Args args(call.args_from(2));
  RK_TRY(search.take_center_member(args));
  // Redis does not look at the radius of an absent key.
  if (places.exists()) RK_TRY(search.take_radius(args));
  return search.finish(Args(call.args_from(5)));
}

// The last STORE or STOREDIST wins, so that is the key which ACL must see.
template <size_t kFirstOption>
void find_radius_keys(Argv argv, KeyVisitor visit) {
  visit(1, use::kRead);
  size_t target = 0;
  for (Args args(argv.subspan(kFirstOption)); args.more(); args.next()) {
    if (args.take("STORE", 1) || args.take("STOREDIST", 1)) target = argv.size() - args.remaining();
  }
  if (target != 0) visit(target, use::kOverwrite);
}

constexpr std::array<KeySpec, 3> radius_keys(int8_t first_option) {
  return {key(use::kRead), keys_after(use::kOverwrite, "STORE", first_option),
          keys_after(use::kOverwrite, "STOREDIST", first_option)};
}

// clang-format off
constexpr Command kCommands[] = {
    {"geosearch", geosearch<Search::kSearch>, min_words(7), kRead, {key(use::kRead)},
     "key <FROMMEMBER member | FROMLONLAT longitude latitude> <BYRADIUS radius unit | BYBOX width height unit> "
     "[ASC | DESC] [COUNT count [ANY]] [WITHCOORD] [WITHDIST] [WITHHASH]",
     "Gives the places in a circle or box."},
    {"geosearchstore", geosearch<Search::kSearchAndStore>, min_words(8), kWrite | kGrows,
     {key(use::kOverwrite), key(use::kRead, 2)},
     "destination source <FROMMEMBER member | FROMLONLAT longitude latitude> "
     "<BYRADIUS radius unit | BYBOX width height unit> [ASC | DESC] [COUNT count [ANY]] [STOREDIST]",
     "Stores the places in a circle or box."},
    {"georadius", georadius<Search::kRadiusOrStore>, min_words(6), kWrite | kGrows, radius_keys(6),
     "key longitude latitude radius unit [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] [ASC | DESC] "
     "[STORE key | STOREDIST key]",
     "Gives or stores the places around a point.", {.find_keys = find_radius_keys<6>}},
    {"georadius_ro", georadius<Search::kRadius>, min_words(6), kRead, {key(use::kRead)},
     "key longitude latitude radius unit [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] [ASC | DESC]",
     "Gives the places around a point."},
    {"georadiusbymember", georadiusbymember<Search::kRadiusOrStore>, min_words(5), kWrite | kGrows, radius_keys(5),
     "key member radius unit [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] [ASC | DESC] "
     "[STORE key | STOREDIST key]",
     "Gives or stores the places around a member.", {.find_keys = find_radius_keys<5>}},
    {"georadiusbymember_ro", georadiusbymember<Search::kRadius>, min_words(5), kRead, {key(use::kRead)},
     "key member radius unit [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] [ASC | DESC]",
     "Gives the places around a member."},
};
// clang-format on

}  // namespace

void add_geo_search_commands(CommandTable& table) { table.add(Group::kGeo, kCommands); }

}  // namespace rk
