// The arithmetic that a search spends its time in. Each function gives the same bits on every processor, and
// uses the widest instructions that this one has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace rk::vectors {

// Arrays are padded with zeros to a multiple of these.
inline constexpr size_t kNumberStep = 16;
inline constexpr size_t kCodeStep = 32;
// The count of codes is a multiple of this.
inline constexpr size_t kCodesAtOnce = 4;

constexpr size_t padded(size_t count, size_t step) { return (count + step - 1) / step * step; }

// `count` excludes the padding.
float sum_of_products(const float* a, const float* b, size_t count);
double sum_of_products(const double* a, const double* b, size_t count);
// For a multiple of kCodesAtOnce rows at once, which is quicker. Even a short row must be padded.
void sums_of_products(const float* probe, const float* const* rows, size_t row_count, size_t count,
                      float* sums);
float sum_of_squared_gaps(const float* a, const float* b, size_t count);
double sum_of_squared_gaps(const double* a, const double* b, size_t count);
double sum_of_squares(const float* numbers, size_t count);
void divide_all(float* numbers, size_t count, float divisor);

// The largest absolute value, or NaN if there is one.
float largest_size(const float* numbers, size_t count);
// Writes the nearest multiple of `step` for each number, and leaves in `numbers` what that misses.
void quantise(float* numbers, size_t count, float step, int8_t* code);

// Writes the dot product of `probe` with each code. All have `bytes` elements, from -127 to 127.
using CodeKernel = void (*)(const int8_t* probe, const int8_t* const* codes, size_t count, size_t bytes,
                            int32_t* products);
// Those that this processor can run, the fastest first.
std::vector<CodeKernel> code_kernels();

// Writes in how many bits `probe` differs from each code. All have `bytes` bytes, a multiple of eight.
void count_differing_bits(const int8_t* probe, const int8_t* const* codes, size_t count, size_t bytes,
                          int32_t* differences);

}  // namespace rk::vectors
