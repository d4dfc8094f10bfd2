// Vectors as clients send them: little-endian elements of one type, back to back, at any alignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace rk::vectors {

// Both have the numbers that RDB files give them.
enum class ElementType : uint8_t { kFloat32, kFloat64, kBfloat16, kFloat16, kInt8, kUint8 };
enum class Metric : uint8_t {
  kL2,            // The square of the Euclidean distance.
  kInnerProduct,  // 1 - a.b
  kCosine,        // 1 - cos(a, b), which is NaN if either is zero.
};

inline constexpr size_t kMaxDimension = 32768;

constexpr size_t element_bytes(ElementType type) {
  constexpr size_t kBytes[] = {4, 8, 2, 2, 1, 1};
  return kBytes[static_cast<size_t>(type)];
}

constexpr bool is_integer(ElementType type) {
  return type == ElementType::kInt8 || type == ElementType::kUint8;
}

// What all the vectors of an index have in common.
struct Space {
  ElementType type = ElementType::kFloat32;
  uint32_t dimension = 1;  // From 1 to kMaxDimension.
  Metric metric = Metric::kL2;

  size_t vector_bytes() const { return dimension * element_bytes(type); }
};

// Appends a number, such as one from a JSON array, as an element. Floating types round to the nearest.
// Integer types drop the fraction and keep the low eight bits.
void append_element(std::string& vector, ElementType type, double number);

// Writes the `count` elements at `elements` as numbers. Number is float or double.
template <class Number>
void read_elements(ElementType type, const char* elements, size_t count, Number* numbers);

}  // namespace rk::vectors
