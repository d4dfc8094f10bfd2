#include "redkite/keyspace/value_type.hpp"

#include "redkite/base/check.hpp"

namespace rk {

ExpiredParts ValueType::expire_parts(ValueOwner& /*key*/, UnixMs /*now*/,
                                     std::span<const std::string_view> /*names*/) const {
  check_failed("a type whose parts fall due overrides expire_parts", __FILE__, __LINE__);
}

void ValueTypes::add(std::unique_ptr<ValueType> type) {
  formats_.add(type->type, *type);
  by_type_[static_cast<size_t>(type->type)] = std::move(type);
}

}  // namespace rk
