// Arithmetic on the widest vectors of the CPU that the kernels are being compiled for.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels.h"

namespace kernels {
namespace {

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX2__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif

using Floats = float __attribute__((vector_size(4 * lanes)));
using Words = int32_t __attribute__((vector_size(4 * lanes)));
using UnsignedWords = uint32_t __attribute__((vector_size(4 * lanes)));

inline Floats load(const float *from) {
  Floats values;
  __builtin_memcpy(&values, from, sizeof values);
  return values;
}

inline void store(float *to, Floats values) { __builtin_memcpy(to, &values, sizeof values); }

constexpr int cache_line = 64;

// Starts to bring some elements into the second-level cache. They need not exist.
template <class Element> void prefetch(const Element *first, int count) {
  for (int i = 0; i < count; i += cache_line / sizeof(Element)) __builtin_prefetch(first + i, 0, 2);
}

inline Floats greater(Floats a, Floats b) { return a > b ? a : b; }

template <int... lane> constexpr Words numbered(std::integer_sequence<int, lane...>) { return Words{lane...}; }
constexpr Words lane_numbers = numbered(std::make_integer_sequence<int, lanes>());

// Combines all the lanes into one number.
template <class Combine> float reduce(Floats values, Combine combine) {
#pragma GCC unroll 4
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    values = combine(values, __builtin_shuffle(values, lane_numbers ^ distance));
  }
  return values[0];
}

inline float sum_of(Floats values) {
  return reduce(values, [](Floats a, Floats b) { return a + b; });
}

// Adding this leaves the nearest integer in a float's low bits.
constexpr float rounder = 0x1.8p23f;

// Gives e^x for x ≤ 0, to seven digits, as 2^n × e^rest. Below -60 it gives 0, which keeps slow denormals away.
inline Floats exponential(Floats x) {
  constexpr float log2_e = 1.44269504f, ln2_high = 0.693359375f, ln2_low = -2.12194440e-4f;
  const Floats shifted = x * log2_e + rounder, n = shifted - rounder, rest = x - n * ln2_high - n * ln2_low;
  Floats series = rest * (1 / 720.f) + 1 / 120.f;
  for (float coefficient : {1 / 24.f, 1 / 6.f, 0.5f, 1.f, 1.f}) series = series * rest + coefficient;
  const Floats power = Floats((UnsignedWords(shifted) + 127) << 23);
  return x < -60 ? Floats{} : series * power;
}

// Transposes a square of `lanes` rows, by swapping ever smaller blocks across its diagonal.
inline void transpose(Floats (&rows)[lanes]) {
#pragma GCC unroll 4
  for (int block = lanes / 2; block > 0; block /= 2) {
    const Words first = (lane_numbers & block) != 0 ? lane_numbers + (lanes - block) : lane_numbers;
#pragma GCC unroll 16
    for (int i = 0; i < lanes; i++) {
      if (i & block) continue;
      const Floats upper = rows[i], lower = rows[i + block];
      rows[i] = __builtin_shuffle(upper, lower, first);
      rows[i + block] = __builtin_shuffle(upper, lower, first + block);
    }
  }
}

// Gives what dropout multiplies the elements by, from one position on.
inline Floats dropout_factors(Dropout dropout, uint32_t position) {
  UnsignedWords x = (UnsignedWords(lane_numbers) + position) * 0x9e3779b1u + dropout.seed;
  x = (x ^ x >> 16) * 0x85ebca6bu;
  x = (x ^ x >> 13) * 0xc2b2ae35u;
  const int32_t threshold = dropout.probability * (1 << 24);
  return Words(x >> 8) >= threshold ? Floats{} + 1 / (1 - dropout.probability) : Floats{};
}

} // namespace
} // namespace kernels
