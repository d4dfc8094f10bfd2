#include "types/vector_index/elements.hpp"

#include <cmath>

#include "redkite/base/bytes.hpp"
#include "redkite/storage/half_floats.hpp"

namespace rk::vectors {
namespace {

template <class Element>
void append_bytes(std::string& vector, Element element) {
  vector.append(bytes_of(element));
}

uint8_t low_byte(double number) {
  return std::abs(number) < 0x1p63 ? static_cast<uint8_t>(static_cast<int64_t>(number)) : 0;
}

template <class Element, class Number>
void widen(const char* __restrict elements, size_t count, Number* __restrict numbers) {
  for (size_t i = 0; i < count; ++i) {
    const auto element = load<Element>(elements + i * sizeof(Element));
    if constexpr (std::is_class_v<Element>) {
      numbers[i] = static_cast<float>(element);
    } else {
      numbers[i] = static_cast<Number>(element);
    }
  }
}

}  // namespace

void append_element(std::string& vector, ElementType type, double number) {
  switch (type) {
    case ElementType::kFloat32:
      return append_bytes(vector, static_cast<float>(number));
    case ElementType::kFloat64:
      return append_bytes(vector, number);
    case ElementType::kBfloat16:
      return append_bytes(vector, Bfloat16::nearest(static_cast<float>(number)));
    case ElementType::kFloat16:
      return append_bytes(vector, Float16::nearest(static_cast<float>(number)));
    case ElementType::kInt8:
    case ElementType::kUint8:
      return append_bytes(vector, low_byte(number));
  }
}

template <class Number>
void read_elements(ElementType type, const char* elements, size_t count, Number* numbers) {
  switch (type) {
    case ElementType::kFloat32:
      return widen<float>(elements, count, numbers);
    case ElementType::kFloat64:
      return widen<double>(elements, count, numbers);
    case ElementType::kBfloat16:
      return widen<Bfloat16>(elements, count, numbers);
    case ElementType::kFloat16:
      return widen<Float16>(elements, count, numbers);
    case ElementType::kInt8:
      return widen<int8_t>(elements, count, numbers);
    case ElementType::kUint8:
      return widen<uint8_t>(elements, count, numbers);
  }
}

template void read_elements(ElementType, const char*, size_t, float*);
template void read_elements(ElementType, const char*, size_t, double*);

}  // namespace rk::vectors
