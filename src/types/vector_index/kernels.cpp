#include "types/vector_index/kernels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "redkite/base/bytes.hpp"
#include "redkite/base/widest_instructions.hpp"
#include "redkite/storage/half_floats.hpp"

namespace rk::vectors {
namespace {

enum class Term { kProduct, kSquaredGap };

// Sixteen running sums, whatever the registers hold, since the order of additions decides the rounding.
template <Term kTerm, class Sum, class Number>
[[gnu::always_inline]] inline Sum sum_terms(const Number* a, const Number* b, size_t count) {
  if (count < kNumberStep) {
    Sum sum = 0;
    for (size_t i = 0; i < count; ++i) {
      const Sum x = a[i];
      const Sum y = b[i];
      sum += kTerm == Term::kProduct ? x * y : (x - y) * (x - y);
    }
    return sum;
  }
  using Numbers [[gnu::vector_size(kNumberStep * sizeof(Number))]] = Number;
  using Sums [[gnu::vector_size(kNumberStep * sizeof(Sum))]] = Sum;
  Sums sums{};
  for (size_t i = 0; i < count; i += kNumberStep) {
    Numbers from_a;
    Numbers from_b;
    std::memcpy(&from_a, a + i, sizeof from_a);
    std::memcpy(&from_b, b + i, sizeof from_b);
    const Sums x = __builtin_convertvector(from_a, Sums);
    const Sums y = __builtin_convertvector(from_b, Sums);
    sums += kTerm == Term::kProduct ? x * y : (x - y) * (x - y);
  }
  Sum lanes[kNumberStep];
  std::memcpy(lanes, &sums, sizeof lanes);
  for (size_t half = kNumberStep / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) lanes[i] += lanes[i + half];
  }
  return lanes[0];
}

void portable_products(const int8_t* probe, const int8_t* const* codes, size_t count, size_t bytes,
                       int32_t* products) {
  for (size_t row = 0; row < count; ++row) {
    const int8_t* code = codes[row];
    int32_t sum = 0;
    for (size_t i = 0; i < bytes; ++i) sum += probe[i] * code[i];
    products[row] = sum;
  }
}

#ifdef __x86_64__

[[gnu::target("avx2")]] inline __m256i load_256(const int8_t* bytes) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
}

// Halves the lanes of both, and interleaves them. It is quicker than the horizontal addition.
[[gnu::target("avx2")]] inline __m256i fold_pair(__m256i a, __m256i b) {
  return _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
}

[[gnu::target("avx2")]] inline void store_totals(const __m256i* sums, int32_t* totals) {
  const __m256i halves = fold_pair(fold_pair(sums[0], sums[2]), fold_pair(sums[1], sums[3]));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(totals),
                   _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
}

// The instruction wants one side unsigned, so the probe's signs move to the code.
[[gnu::target("avx2")]] void avx2_products(const int8_t* probe, const int8_t* const* codes, size_t count,
                                           size_t bytes, int32_t* products) {
  const __m256i ones = _mm256_set1_epi16(1);
  for (size_t first = 0; first < count; first += kCodesAtOnce) {
    __m256i sums[kCodesAtOnce] = {};
    for (size_t i = 0; i < bytes; i += sizeof(__m256i)) {
      const __m256i part = load_256(probe + i);
      const __m256i sizes = _mm256_abs_epi8(part);
      for (size_t row = 0; row < kCodesAtOnce; ++row) {
        const __m256i pairs =
            _mm256_maddubs_epi16(sizes, _mm256_sign_epi8(load_256(codes[first + row] + i), part));
        sums[row] = _mm256_add_epi32(sums[row], _mm256_madd_epi16(pairs, ones));
      }
    }
    store_totals(sums, products + first);
  }
}

// Here the codes become unsigned by gaining 128, and the sums start as far below zero as that adds.
[[gnu::target("avx512f,avx512vl,avx512vnni")]] void vnni_products(const int8_t* probe,
                                                                  const int8_t* const* codes, size_t count,
                                                                  size_t bytes, int32_t* products) {
  const size_t wide_bytes = bytes / sizeof(__m512i) * sizeof(__m512i);
  const __m512i gain = _mm512_set1_epi8(INT8_MIN);
  const __m256i tail_gain = _mm256_set1_epi8(INT8_MIN);
  __m256i surplus = _mm256_setzero_si256();
  for (size_t i = 0; i < bytes; i += sizeof(__m256i)) {
    const __m256i part = _mm256_dpbusd_epi32(_mm256_setzero_si256(), tail_gain, load_256(probe + i));
    surplus = _mm256_add_epi32(surplus, part);
  }
  for (size_t first = 0; first < count; first += kCodesAtOnce) {
    __m512i wide_sums[kCodesAtOnce] = {};
    for (size_t i = 0; i < wide_bytes; i += sizeof(__m512i)) {
      const __m512i part = _mm512_loadu_si512(probe + i);
      for (size_t row = 0; row < kCodesAtOnce; ++row) {
        const __m512i code = _mm512_xor_si512(_mm512_loadu_si512(codes[first + row] + i), gain);
        wide_sums[row] = _mm512_dpbusd_epi32(wide_sums[row], code, part);
      }
    }
    __m256i sums[kCodesAtOnce];
    for (size_t row = 0; row < kCodesAtOnce; ++row) {
      const __m256i low = __builtin_shufflevector(wide_sums[row], wide_sums[row], 0, 1, 2, 3);
      const __m256i high = __builtin_shufflevector(wide_sums[row], wide_sums[row], 4, 5, 6, 7);
      sums[row] = _mm256_sub_epi32(_mm256_add_epi32(low, high), surplus);
      if (wide_bytes == bytes) continue;
      const __m256i code = _mm256_xor_si256(load_256(codes[first + row] + wide_bytes), tail_gain);
      sums[row] = _mm256_dpbusd_epi32(sums[row], code, load_256(probe + wide_bytes));
    }
    store_totals(sums, products + first);
  }
}

#elif defined(__aarch64__)

// Sixteen bits hold the sum of two products.
void neon_products(const int8_t* probe, const int8_t* const* codes, size_t count, size_t bytes,
                   int32_t* products) {
  for (size_t first = 0; first < count; first += kCodesAtOnce) {
    int32x4_t sums[kCodesAtOnce] = {};
    for (size_t i = 0; i < bytes; i += sizeof(int8x16_t)) {
      const int8x16_t part = vld1q_s8(probe + i);
      for (size_t row = 0; row < kCodesAtOnce; ++row) {
        const int8x16_t code = vld1q_s8(codes[first + row] + i);
        const int16x8_t low = vmull_s8(vget_low_s8(part), vget_low_s8(code));
        sums[row] = vpadalq_s16(sums[row], vmlal_high_s8(low, part, code));
      }
    }
    vst1q_s32(products + first, vpaddq_s32(vpaddq_s32(sums[0], sums[1]), vpaddq_s32(sums[2], sums[3])));
  }
}

#endif

// Clang 14 cannot call a function with clones from another file, hence this layer of local ones.
RK_WIDEST_INSTRUCTIONS float float_products(const float* a, const float* b, size_t count) {
  return sum_terms<Term::kProduct, float>(a, b, count);
}
// It adds in the order of sum_terms, but in halves, which AVX2 can keep in registers.
RK_WIDEST_INSTRUCTIONS void row_products(const float* probe, const float* const* rows, size_t row_count,
                                         size_t count, float* sums) {
  using Eight [[gnu::vector_size(8 * sizeof(float))]] = float;
  for (size_t first = 0; first < row_count; first += kCodesAtOnce) {
    Eight halves[kCodesAtOnce][2] = {};
    for (size_t i = 0; i < count; i += kNumberStep) {
#pragma GCC unroll 8
      for (size_t part = 0; part < 2 * kCodesAtOnce; ++part) {
        Eight from_probe;
        Eight from_row;
        std::memcpy(&from_probe, probe + i + part % 2 * 8, sizeof from_probe);
        std::memcpy(&from_row, rows[first + part / 2] + i + part % 2 * 8, sizeof from_row);
        halves[part / 2][part % 2] += from_probe * from_row;
      }
    }
#pragma GCC unroll 4
    for (size_t row = 0; row < kCodesAtOnce; ++row) {
      const Eight eight = halves[row][0] + halves[row][1];
      const auto four = __builtin_shufflevector(eight, eight, 0, 1, 2, 3) +
                        __builtin_shufflevector(eight, eight, 4, 5, 6, 7);
      sums[first + row] = (four[0] + four[2]) + (four[1] + four[3]);
    }
  }
}
RK_WIDEST_INSTRUCTIONS double double_products(const double* a, const double* b, size_t count) {
  return sum_terms<Term::kProduct, double>(a, b, count);
}
RK_WIDEST_INSTRUCTIONS float float_gaps(const float* a, const float* b, size_t count) {
  return sum_terms<Term::kSquaredGap, float>(a, b, count);
}
RK_WIDEST_INSTRUCTIONS double double_gaps(const double* a, const double* b, size_t count) {
  return sum_terms<Term::kSquaredGap, double>(a, b, count);
}
RK_WIDEST_INSTRUCTIONS double float_squares(const float* numbers, size_t count) {
  return sum_terms<Term::kProduct, double>(numbers, numbers, count);
}
RK_WIDEST_INSTRUCTIONS void divide_floats(float* numbers, size_t count, float divisor) {
  for (size_t i = 0; i < count; ++i) numbers[i] /= divisor;
}
RK_WIDEST_INSTRUCTIONS void differing_bits(const int8_t* probe, const int8_t* const* codes, size_t count,
                                           size_t bytes, int32_t* differences) {
  for (size_t row = 0; row < count; ++row) {
    int32_t sum = 0;
    for (size_t i = 0; i < bytes; i += sizeof(uint64_t)) {
      sum += std::popcount(load<uint64_t>(probe + i) ^ load<uint64_t>(codes[row] + i));
    }
    differences[row] = sum;
  }
}

}  // namespace

float sum_of_products(const float* a, const float* b, size_t count) { return float_products(a, b, count); }
double sum_of_products(const double* a, const double* b, size_t count) {
  return double_products(a, b, count);
}
void sums_of_products(const float* probe, const float* const* rows, size_t row_count, size_t count,
                      float* sums) {
  row_products(probe, rows, row_count, count, sums);
}
float sum_of_squared_gaps(const float* a, const float* b, size_t count) { return float_gaps(a, b, count); }
double sum_of_squared_gaps(const double* a, const double* b, size_t count) {
  return double_gaps(a, b, count);
}
double sum_of_squares(const float* numbers, size_t count) { return float_squares(numbers, count); }
void divide_all(float* numbers, size_t count, float divisor) { divide_floats(numbers, count, divisor); }

float largest_size(const float* numbers, size_t count) {
  // Without their signs, floats sort as their bits do, and NaN comes last.
  int32_t largest = 0;
  for (size_t i = 0; i < count; ++i) {
    largest = std::max(largest, static_cast<int32_t>(std::bit_cast<uint32_t>(numbers[i]) & ~kFloatSign));
  }
  return std::bit_cast<float>(largest);
}

void quantise(float* __restrict numbers, size_t count, float step, int8_t* __restrict code) {
  const float steps_per_unit = 1 / step;
  for (size_t i = 0; i < count; ++i) {
    const auto steps = static_cast<int32_t>(numbers[i] * steps_per_unit + std::copysign(0.5F, numbers[i]));
    code[i] = static_cast<int8_t>(steps);
    numbers[i] -= static_cast<float>(steps) * step;
  }
}

void count_differing_bits(const int8_t* probe, const int8_t* const* codes, size_t count, size_t bytes,
                          int32_t* differences) {
  differing_bits(probe, codes, count, bytes, differences);
}

std::vector<CodeKernel> code_kernels() {
  std::vector<CodeKernel> kernels;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512vl")) {
    kernels.push_back(vnni_products);
  }
  if (__builtin_cpu_supports("avx2")) kernels.push_back(avx2_products);
#elif defined(__aarch64__)
  kernels.push_back(neon_products);
#endif
  kernels.push_back(portable_products);
  return kernels;
}

}  // namespace rk::vectors
