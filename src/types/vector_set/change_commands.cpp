// VADD, VREM and VSETATTR.

#include <algorithm>

#include "types/common/reservation.hpp"
#include "types/vector_set/commands.hpp"

namespace rk::vector_set {
namespace {

// Adding to a walk's pool takes time in proportion to its width, and beyond this recall gains nothing.
constexpr int64_t kWidestLinking = 4096;

struct Addition {
  std::vector<float> numbers;
  std::string_view name;
  Shape shape{};
  bool reduces = false;
  uint32_t width = vectors::GraphOptions().ef_construction;
  std::optional<std::string_view> attributes;
  std::vector<size_t> cas_places;  // Among the arguments. CAS only lets Redis use another thread.
};

Status parse_addition_option(Args& args, Addition& addition) {
  static constexpr Error kBadM{"ERR invalid M"};
  static constexpr Error kBadOption{"ERR invalid option after element"};
  if (args.take("NOQUANT")) {
    addition.shape.quantisation = Quantisation::kNone;
  } else if (args.take("Q8")) {
    addition.shape.quantisation = Quantisation::kInt8;
  } else if (args.take("BIN")) {
    addition.shape.quantisation = Quantisation::kBinary;
  } else if (args.take("EF", 1)) {
    addition.width = std::min(RK_TRY(parse_width(args.next())), kWidestLinking);
  } else if (args.take("M", 1)) {
    addition.shape.m = RK_TRY(parse_integer_between(args.next(), 4, Shape::kMaxM, kBadM));
  } else if (args.take("SETATTR", 1)) {
    addition.attributes = args.next();
  } else {
    return kBadOption;
  }
  return kOk;
}

Result<Addition> parse_addition(const Call& call) {
  Args args(call.args_from(2));
  Addition addition;
  addition.reduces = args.take("REDUCE", 1);
  if (addition.reduces) {
    addition.shape.dimension =
        RK_TRY(parse_integer_between(args.next(), 1, StoredVectors::kMaxDimension, kBadVector));
  }
  addition.numbers = RK_TRY(parse_vector(args));
  if (!addition.reduces) addition.shape.dimension = addition.numbers.size();
  if (addition.shape.dimension > addition.numbers.size()) return kBadVector;
  if (!args.more()) return wrong_arity(call.command());
  addition.name = args.next();
  while (args.more()) {
    if (args.take("CAS")) {
      addition.cas_places.push_back(call.arg_count() - args.remaining() - 1);
    } else {
      RK_TRY(parse_addition_option(args, addition));
    }
  }
  return addition;
}

// Each VADD must repeat what the first one settled.
Status check_fit(const Addition& addition, const VectorBox& set) {
  static constexpr Error kOtherQuantisation{"ERR asked quantization mismatch with existing vector set"};
  static constexpr Error kOtherM{"ERR asked M value mismatch with existing vector set"};
  static constexpr Error kNoProjection{"ERR cannot add projection to existing set without projection"};
  static constexpr Error kFull{"ERR the vector set is full"};
  const size_t given = addition.numbers.size();
  const std::optional<Projection>& projection = set.projection();
  if (addition.shape.quantisation != set.shape().quantisation) return kOtherQuantisation;
  if (addition.shape.m != set.shape().m) return kOtherM;
  if (addition.reduces && !projection) return kNoProjection;
  if (addition.shape.dimension != set.shape().dimension || (projection && !addition.reduces))
    return wrong_dimension(given, set);
  if (projection && given != projection->inputs()) return wrong_input_dimension(given, *projection);
  if (set.size() == vectors::Candidate::kMostNodes) return kFull;
  return kOk;
}

Result<std::unique_ptr<VectorBox>> new_set_for(const Call& call, const Addition& addition) {
  static constexpr Error kHugeProjection{
      "ERR the two dimensions of REDUCE may have a product of at most 16777216"};
  static constexpr Error kNoRoom{
      "ERR the matrix of REDUCE would be larger than maxmemory or proto-max-bulk-len"};
  std::optional<Projection> projection;
  if (addition.reduces) {
    const size_t cells = addition.numbers.size() * addition.shape.dimension;
    if (cells > Projection::kMostCells) return kHugeProjection;
    if (cells * sizeof(float) > most_reserved_bytes(call)) return kNoRoom;
    projection.emplace(addition.numbers.size(), addition.shape.dimension);
  }
  return std::make_unique<VectorBox>(addition.shape, std::move(projection));
}

// Redis crashes on a CAS in the AOF that it is loading.
void replay_without_cas(Call& call, const std::vector<size_t>& places) {
  std::vector<std::string_view> words;
  for (size_t place = 0; place < call.arg_count(); ++place) {
    if (!std::ranges::binary_search(places, place)) words.push_back(call.arg(place));
  }
  call.replay_words(words);
}

Status vadd(Call& call) {
  Addition addition = RK_TRY(parse_addition(call));
  auto edit = RK_TRY(call.edit<VectorSet>(call.arg(1), event::kNone));
  if (edit.exists()) RK_TRY(check_fit(addition, edit->content()));
  VectorBox& set = edit.exists() ? edit->change() : edit->create(RK_TRY(new_set_for(call, addition)));
  if (set.projection()) addition.numbers = set.projection()->apply(addition.numbers);
  const size_t old_size = set.size();
  const Node node =
      set.put(addition.name, *set.vectors().encode(std::move(addition.numbers)), addition.width);
  if (addition.attributes) set.set_attributes(node, *addition.attributes);
  if (!addition.cas_places.empty()) replay_without_cas(call, addition.cas_places);
  return call.reply().boolean(set.size() > old_size);
}

Status vrem(Call& call) {
  auto set = RK_TRY(call.edit<VectorSet>(call.arg(1), event::kNone));
  const std::optional<Node> node = set->find(call.arg(2));
  if (node && set->size() == 1) {
    set.erase();
  } else if (node) {
    set->change().remove(*node);
  }
  return call.reply().boolean(node.has_value());
}

Status vsetattr(Call& call) {
  auto set = RK_TRY(call.edit<VectorSet>(call.arg(1), event::kNone));
  const std::optional<Node> node = set->find(call.arg(2));
  if (node) set->change().set_attributes(*node, call.arg(3));
  return call.reply().boolean(node.has_value());
}

// clang-format off
constexpr Command kCommands[] = {
    {"vadd", vadd, min_words(5), kWrite | kGrows, {kKey},
     "key [REDUCE dimension] <FP32 blob | VALUES count number [number ...]> element [CAS] [NOQUANT | Q8 | BIN] "
     "[EF width] [SETATTR attributes] [M links]",
     "Adds an element to a vector set, or gives it another vector."},
    {"vrem", vrem, exactly(3), kWrite, {kKey},
     "key element", "Removes an element from a vector set."},
    {"vsetattr", vsetattr, exactly(4), kWrite | kGrows | kFast | kByMember, {kKey},
     "key element attributes", "Sets an element's JSON attributes. An empty string removes them."},
};
// clang-format on

}  // namespace

void add_change_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::vector_set
