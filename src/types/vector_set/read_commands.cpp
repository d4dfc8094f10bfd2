// The commands that read a vector set without searching it.

#include "redkite/base/random.hpp"
#include "types/common/sampling.hpp"
#include "types/vector_set/commands.hpp"

namespace rk::vector_set {
namespace {

std::string_view name_of(Quantisation quantisation) {
  constexpr std::string_view kNames[] = {"f32", "int8", "bin"};
  return kNames[static_cast<size_t>(quantisation)];
}

Status vcard(Call& call) { return call.reply().value(RK_TRY(call.read<VectorSet>(call.arg(1)))->size()); }

Status vdim(Call& call) {
  static constexpr Error kNoKey{"ERR key does not exist"};
  const auto set = RK_TRY(call.read<VectorSet>(call.arg(1)));
  if (!set.exists()) return kNoKey;
  return call.reply().value(set->content().shape().dimension);
}

Status vismember(Call& call) {
  return call.reply().boolean(RK_TRY(call.read<VectorSet>(call.arg(1)))->find(call.arg(2)).has_value());
}

Status vgetattr(Call& call) {
  const auto set = RK_TRY(call.read<VectorSet>(call.arg(1)));
  const std::optional<Node> node = set->find(call.arg(2));
  return node ? reply_attributes(call.reply(), set->content(), *node) : call.reply().null();
}

Status vemb(Call& call) {
  static constexpr Error kBadOption{"ERR invalid option"};
  for (Args args(call.args_from(3)); args.more();) {
    if (!args.take("RAW")) return kBadOption;
  }
  const auto set = RK_TRY(call.read<VectorSet>(call.arg(1)));
  Reply& reply = call.reply();
  const std::optional<Node> node = set->find(call.arg(2));
  if (!node) return reply.null();
  const StoredVectors& vectors = set->content().vectors();
  const Vector& vector = vectors[*node];
  if (call.arg_count() == 3) return reply.values(vectors.decode(vector));

  const bool has_range = vectors.quantisation() == Quantisation::kInt8;
  reply.array(has_range ? 4 : 3);
  reply.simple(name_of(vectors.quantisation()));
  reply.bulk(vectors.bytes_of(vector));
  reply.real(vector.length);
  return has_range ? reply.real(vector.range) : kOk;
}

Status vinfo(Call& call) {
  const auto view = RK_TRY(call.read<VectorSet>(call.arg(1)));
  Reply& reply = call.reply();
  if (!view.exists()) return reply.null_array();
  const VectorBox& set = view->content();
  const std::pair<std::string_view, int64_t> figures[] = {
      {"hnsw-m", set.shape().m},
      {"vector-dim", set.shape().dimension},
      {"projection-input-dim", set.projection() ? set.projection()->inputs() : 0},
      {"size", set.size()},
      {"max-level", set.graph().top_level()},
      {"attributes-count", set.names().count_with_attributes()},
      {"vset-uid", set.serial_number()},
      {"hnsw-max-node-uid", set.insertions()},
  };
  reply.map(1 + std::size(figures));
  reply.simple("quant-type");
  reply.simple(name_of(set.shape().quantisation));
  for (const auto& [name, figure] : figures) reply.titled(name, figure);
  return kOk;
}

Status vrandmember(Call& call) {
  static constexpr Error kBadCount{"ERR COUNT value is not an integer"};
  if (call.arg_count() > 3) return wrong_arity(call.command());
  Reply& reply = call.reply();
  const bool has_count = call.arg_count() == 3;
  const int64_t asked =
      has_count ? RK_TRY(parse_integer_between(call.arg(2), -INT64_MAX, INT64_MAX, kBadCount)) : -1;
  if (asked == 0) return reply.array(0);
  const auto view = RK_TRY(call.read<VectorSet>(call.arg(1)));
  if (!view.exists()) return has_count ? reply.array(0) : reply.null();
  const VectorBox& set = view->content();
  const Sampling sampling{.count = static_cast<size_t>(std::abs(asked)), .repeats = asked < 0};
  const size_t count = RK_TRY(sampling.count_from(*view, set.size()));
  if (has_count) reply.array(count);
  if (sampling.repeats) {
    for (size_t i = 0; i < count; ++i) reply.bulk(set.names().name_of(random_below(set.size())));
  } else {
    for (const Node node : set.draw(count)) reply.bulk(set.names().name_of(node));
  }
  return kOk;
}

// - | + | [name | (name
struct RangeEnd {
  bool is_well_formed() const {
    return word.size() == 1 ? word == "-" || word == "+" : word.starts_with('[') || word.starts_with('(');
  }
  std::string_view name() const { return word.substr(1); }
  bool leaves_out(std::string_view other) const { return word[0] == '(' && other == name(); }

  std::string_view word;
};

Status vrange(Call& call) {
  static constexpr Error kBadCount{"ERR invalid COUNT value"};
  static constexpr Error kBadStart{"ERR invalid start range format"};
  static constexpr Error kBadEnd{"ERR invalid end range format"};
  static constexpr Error kWrongSide{"ERR '-' can only be used as first argument, '+' only as second"};
  if (call.arg_count() > 5) return wrong_arity(call.command());
  // A negative one never runs out.
  const int64_t most = call.arg_count() == 5 ? RK_TRY(parse_integer(call.arg(4), kBadCount)) : -1;
  const RangeEnd start{call.arg(2)};
  const RangeEnd end{call.arg(3)};
  if (!start.is_well_formed()) return kBadStart;
  if (!end.is_well_formed()) return kBadEnd;
  if (start.word == "+" || end.word == "-") return kWrongSide;
  const auto set = RK_TRY(call.read<VectorSet>(call.arg(1)));
  Reply& reply = call.reply();
  if (!set.exists()) return reply.array(0);

  const Reply::Open open = reply.open();
  int64_t count = 0;
  set->content().names().visit_from(start.name(), [&](std::string_view name) {
    if (count == most || (end.word != "+" && name > end.name()) || end.leaves_out(name)) return false;
    if (start.leaves_out(name)) return true;
    reply.bulk(name);
    ++count;
    return true;
  });
  return reply.close(open, count);
}

// clang-format off
constexpr Command kCommands[] = {
    {"vcard", vcard, exactly(2), kRead | kFast, {kKey},
     "key", "Gives the number of elements in a vector set."},
    {"vdim", vdim, exactly(2), kRead | kFast, {kKey},
     "key", "Gives the dimension of a set's vectors, after any projection."},
    {"vemb", vemb, min_words(3), kRead | kFast | kByMember, {kKey},
     "key element [RAW]", "Gives an element's vector, as numbers or as it is stored."},
    {"vgetattr", vgetattr, exactly(3), kRead | kFast | kByMember, {kKey},
     "key element", "Gives an element's attributes."},
    {"vinfo", vinfo, exactly(2), kRead | kFast, {kKey},
     "key", "Describes a vector set and its graph."},
    {"vismember", vismember, exactly(3), kRead | kQuick | kByMember, {kKey},
     "key element", "Tells whether a vector set has an element."},
    {"vrandmember", vrandmember, min_words(2), kRead | kQuick, {kKey},
     "key [count]", "Gives random elements. A negative count allows repeats."},
    {"vrange", vrange, min_words(4), kRead, {kKey},
     "key start end [count]", "Gives the elements whose names lie in a range, in order."},
};
// clang-format on

}  // namespace

void add_read_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::vector_set
