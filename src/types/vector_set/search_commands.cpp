// VSIM, and VLINKS, which shows the graph that it walks.

#include "types/vector_set/commands.hpp"
#include "types/vector_set/nearest.hpp"

namespace rk::vector_set {
namespace {

struct Request {
  Query query;
  bool with_scores = false;
  bool with_attributes = false;
};

// A set with a projection takes vectors from either side of it.
Result<std::vector<float>> parse_probe(Args& args, const VectorBox& set) {
  static constexpr Error kNoElement{"ERR element not found in set"};
  if (args.take("ELE")) {
    const std::optional<Node> node = set.names().find(args.next());
    if (!node) return kNoElement;
    return set.vectors().decode(set.vectors()[*node]);
  }
  std::vector<float> numbers = RK_TRY(parse_vector(args));
  const std::optional<Projection>& projection = set.projection();
  if (projection && numbers.size() == projection->inputs()) return projection->apply(numbers);
  if (numbers.size() == set.shape().dimension) return numbers;
  return projection ? wrong_input_dimension(numbers.size(), *projection)
                    : wrong_dimension(numbers.size(), set);
}

Status parse_search_option(Args& args, Request& request) {
  static constexpr Error kBadCount{"ERR invalid COUNT"};
  static constexpr Error kBadEpsilon{"ERR invalid EPSILON"};
  static constexpr Error kBadEffort{"ERR invalid FILTER-EF"};
  static constexpr Error kBadOption{"ERR syntax error in VSIM command"};
  Query& query = request.query;
  if (args.take("WITHSCORES")) {
    request.with_scores = true;
  } else if (args.take("WITHATTRIBS")) {
    request.with_attributes = true;
  } else if (args.take("COUNT", 1)) {
    query.count = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadCount));
  } else if (args.take("EPSILON", 1)) {
    query.farthest = 2 * RK_TRY(parse_double(args.next(), kBadEpsilon));
    if (query.farthest <= 0) return kBadEpsilon;
  } else if (args.take("EF", 1)) {
    query.width = RK_TRY(parse_width(args.next()));
  } else if (args.take("FILTER", 1)) {
    query.filter = RK_TRY(Filter::compile(args.next()));
  } else if (args.take("FILTER-EF", 1)) {
    query.widest = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadEffort));
  } else if (args.take("TRUTH")) {
    query.is_exact = true;
  } else if (!args.take("NOTHREAD")) {
    return kBadOption;
  }
  return kOk;
}

Ok reply_matches(Reply& reply, const VectorBox& set, const std::vector<Match>& matches,
                 const Request& request) {
  const size_t details = (request.with_scores ? 1 : 0) + (request.with_attributes ? 1 : 0);
  if (details > 0 && reply.speaks_resp3()) {
    reply.map(matches.size());
  } else {
    reply.array(matches.size() * (1 + details));
  }
  for (const Match& match : matches) {
    reply.bulk(set.names().name_of(match.node));
    if (details == 2) reply.pair();
    if (request.with_scores) reply.real(score_for(match.distance));
    if (request.with_attributes) reply_attributes(reply, set, match.node);
  }
  return kOk;
}

Status vsim(Call& call) {
  const auto view = RK_TRY(call.read<VectorSet>(call.arg(1)));
  if (!view.exists()) return call.reply().array(0);
  const VectorBox& set = view->content();
  Args args(call.args_from(2));
  const LooseVector probe = set.vectors().encode(RK_TRY(parse_probe(args, set)));
  Request request;
  while (args.more()) RK_TRY(parse_search_option(args, request));
  return reply_matches(call.reply(), set, find_nearest(set, *probe, request.query), request);
}

Status vlinks(Call& call) {
  Args args(call.args_from(3));
  const bool with_scores = args.take("WITHSCORES");
  if (args.more()) return wrong_arity(call.command());
  const auto view = RK_TRY(call.read<VectorSet>(call.arg(1)));
  Reply& reply = call.reply();
  const std::optional<Node> node = view->find(call.arg(2));
  if (!node) return reply.null();
  const VectorBox& set = view->content();
  const vectors::Links& links = set.graph().links();
  reply.array(links.level_of(*node) + 1);
  float distances[2 * vectors::GraphOptions::kMaxM];
  for (int level = links.level_of(*node); level >= 0; --level) {
    const std::span<const Node> others = links.of(*node, level);
    if (with_scores) set.vectors().estimate(set.vectors()[*node], others, distances);
    reply.header(with_scores ? Reply::Shape::kMap : Reply::Shape::kArray, others.size());
    for (size_t i = 0; i < others.size(); ++i) {
      reply.bulk(set.names().name_of(others[i]));
      if (with_scores) reply.real(score_for(distances[i]));
    }
  }
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"vsim", vsim, min_words(4), kRead, {kKey},
     "key <ELE element | FP32 blob | VALUES count number [number ...]> [WITHSCORES] [WITHATTRIBS] [COUNT count] "
     "[EPSILON distance] [EF width] [FILTER expression] [FILTER-EF width] [TRUTH] [NOTHREAD]",
     "Finds the elements that are most similar to a vector or to an element."},
    {"vlinks", vlinks, min_words(3), kRead | kFast | kByMember, {kKey},
     "key element [WITHSCORES]", "Gives an element's neighbours on each level of the graph, from the top."},
};
// clang-format on

}  // namespace

void add_search_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::vector_set
