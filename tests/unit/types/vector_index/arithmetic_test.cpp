#include <cmath>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "redkite/storage/half_floats.hpp"
#include "types/vector_index/kernels.hpp"
#include "types/vector_index/vector_index.hpp"

namespace rk::vectors {
namespace {

std::string elements_of(ElementType type, std::initializer_list<double> numbers) {
  std::string vector;
  for (const double number : numbers) append_element(vector, type, number);
  return vector;
}

double as_element(ElementType type, double number) {
  read_elements(type, elements_of(type, {number}).data(), 1, &number);
  return number;
}

TEST(VectorElements, EveryHalfFloatSurvivesARoundTrip) {
  const auto survives = []<class Half>(Half half) {
    const auto wide = static_cast<float>(half);
    const Half again = Half::nearest(wide);
    return std::isnan(wide) ? std::isnan(static_cast<float>(again)) : again.bits == half.bits;
  };
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    ASSERT_TRUE(survives(Float16{static_cast<uint16_t>(bits)})) << bits;
    ASSERT_TRUE(survives(Bfloat16{static_cast<uint16_t>(bits)})) << bits;
  }
}

TEST(VectorElements, NumbersRoundToTheNearestAndTiesToEven) {
  EXPECT_EQ(as_element(ElementType::kFloat16, 0.1), 0.0999755859375);
  EXPECT_EQ(as_element(ElementType::kFloat16, 2049), 2048);
  EXPECT_EQ(as_element(ElementType::kFloat16, -2051), -2052);
  EXPECT_EQ(as_element(ElementType::kFloat16, 65519), 65504);
  EXPECT_EQ(as_element(ElementType::kFloat16, 65520), INFINITY);
  EXPECT_EQ(as_element(ElementType::kFloat16, 0x1.8p-24), 0x1p-23);
  EXPECT_EQ(as_element(ElementType::kBfloat16, 257), 256);
  EXPECT_EQ(as_element(ElementType::kBfloat16, 259), 260);
  EXPECT_EQ(as_element(ElementType::kFloat32, 1e300), INFINITY);
  EXPECT_EQ(as_element(ElementType::kFloat64, 1e300), 1e300);
  EXPECT_EQ(as_element(ElementType::kInt8, -3.9), -3);
  EXPECT_EQ(as_element(ElementType::kUint8, 300), 44);
  EXPECT_EQ(as_element(ElementType::kUint8, NAN), 0);
}

TEST(VectorKernels, AllGiveThePlainDotProduct) {
  std::minstd_rand random(1);
  for (size_t bytes = kCodeStep; bytes <= 5 * kCodeStep; bytes += kCodeStep) {
    std::vector<std::vector<int8_t>> rows{std::vector<int8_t>(bytes, 127), std::vector<int8_t>(bytes, -127)};
    while (rows.size() < 2 * kCodesAtOnce) {
      for (int8_t& element : rows.emplace_back(bytes)) element = static_cast<int8_t>(random() % 255 - 127);
    }
    for (const auto& probe : rows) {
      std::vector<const int8_t*> codes;
      std::vector<int32_t> expected;
      for (const auto& row : rows) {
        codes.push_back(row.data());
        expected.push_back(std::inner_product(row.begin(), row.end(), probe.begin(), 0));
      }
      for (const CodeKernel kernel : code_kernels()) {
        std::vector<int32_t> products(rows.size());
        kernel(probe.data(), codes.data(), codes.size(), bytes, products.data());
        EXPECT_EQ(products, expected);
      }
    }
  }
}

TEST(VectorDistances, FollowTheirDefinitionsInEveryType) {
  for (int number = 0; number <= static_cast<int>(ElementType::kUint8); ++number) {
    const auto type = static_cast<ElementType>(number);
    for (const uint32_t dimension : {2, 37}) {
      const std::string zeros((dimension - 2) * element_bytes(type), '\0');
      const std::string a = zeros + elements_of(type, {3, 4});
      const std::string b = zeros + elements_of(type, {12, 5});
      const std::string zero = zeros + elements_of(type, {0, 0});
      EXPECT_EQ(VectorIndex({type, dimension, Metric::kL2}).distance(a, b), 82);
      EXPECT_EQ(VectorIndex({type, dimension, Metric::kL2}).distance(a, b + zero), 25);
      EXPECT_EQ(VectorIndex({type, dimension, Metric::kInnerProduct}).distance(a, b), -55);
      const VectorIndex cosine({type, dimension, Metric::kCosine});
      EXPECT_NEAR(cosine.distance(a, b), 1 - 56.0 / 65, element_bytes(type) == 2 ? 5e-3 : 1e-6);
      EXPECT_THAT(cosine.distance(a, zero), testing::IsNan());
      EXPECT_EQ(cosine.distance(a, zero + b), cosine.distance(a, b));
    }
  }
}

}  // namespace
}  // namespace rk::vectors
