#include "types/vector_set/commands.hpp"

#include <cstring>

namespace rk::vector_set {

Result<std::vector<float>> parse_vector(Args& args) {
  if (args.take("FP32", 1)) {
    const std::string_view blob = args.next();
    const size_t count = blob.size() / sizeof(float);
    if (count == 0 || count > StoredVectors::kMaxDimension || blob.size() % sizeof(float) != 0)
      return kBadVector;
    std::vector<float> numbers(count);
    std::memcpy(numbers.data(), blob.data(), blob.size());
    return numbers;
  }
  if (!args.take("VALUES", 1)) return kBadVector;
  const size_t count =
      RK_TRY(parse_integer_between(args.next(), 1, StoredVectors::kMaxDimension, kBadVector));
  if (count > args.remaining()) return kBadVector;
  std::vector<float> numbers(count);
  for (float& number : numbers) number = static_cast<float>(RK_TRY(parse_double(args.next(), kBadVector)));
  return numbers;
}

Result<int64_t> parse_width(std::string_view text) {
  static constexpr Error kBadWidth{"ERR invalid EF"};
  return parse_integer_between(text, 1, 1'000'000, kBadWidth);
}

Status wrong_dimension(size_t given, const VectorBox& set) {
  return fail("ERR Vector dimension mismatch - got {} but set has {}", given, set.shape().dimension);
}

Status wrong_input_dimension(size_t given, const Projection& projection) {
  return fail("ERR Input dimension mismatch for projection - got {} but projection expects {}", given,
              projection.inputs());
}

Ok reply_attributes(Reply& reply, const VectorBox& set, Node node) {
  const std::string_view attributes = set.names().attributes_of(node);
  return attributes.empty() ? reply.null() : reply.bulk(attributes);
}

}  // namespace rk::vector_set
