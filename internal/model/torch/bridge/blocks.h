// How numbers are rounded to 8 bits and multiplied, on each kind of x86 CPU.
#pragma once

#include "vectors.h"

namespace kernels {
namespace {

// A Block is tile_size numbers from each of `lanes` lines, with a line in each lane.
constexpr int steps = tile_size / 4;
struct Block {
  Words bytes[steps]; // four numbers of a line to a word, a quarter of the block apart
  Floats scales;
  Words start; // in a left factor: what the sums start from, to cancel the right factor's offset
};

// The CPU multiplies signed bytes by unsigned ones, so the right factor is stored with an offset.
enum class Side { left, right };

#ifdef __AVX512VNNI__

// VNNI adds its products in 32 bits, so both factors can use all 8. A product is off by about 1% of a typical result.
constexpr int offset = 128, rows_at_once = 4, blocks_at_once = 4;

inline Floats least_squared_scales(const Floats (&)[4]) { return Floats{}; }

inline Words starting_sums(Words first_half, Words second_half) { return -offset * (first_half + second_half); }

// The products are in assembly, since the compiler would reorder them and run out of registers.
inline void add_products(const int32_t &word, const Words (&lines)[blocks_at_once], Words (&sums)[blocks_at_once]) {
  Words spread;
  asm("vpbroadcastd %5, %4; vpdpbusd %4, %6, %0; vpdpbusd %4, %7, %1; vpdpbusd %4, %8, %2; vpdpbusd %4, %9, %3"
      : "+v"(sums[0]), "+v"(sums[1]), "+v"(sums[2]), "+v"(sums[3]), "=&v"(spread)
      : "m"(word), "v"(lines[0]), "v"(lines[1]), "v"(lines[2]), "v"(lines[3]));
}

inline Words finished(Words sums) { return sums; }

#else

// AVX2 adds its products in 16 bits, each half of a block apart. They saturate unless the right factor is under 128.
// A product is off by about 2% of a typical result.
constexpr int offset = 64, rows_at_once = 4, blocks_at_once = 2;

// Rounding adds at most 4 to a half's length, so with lengths of 177 no dot product reaches 2^15.
inline Floats least_squared_scales(const Floats (&squares)[4]) {
  return greater(squares[0] + squares[1], squares[2] + squares[3]) / (177.f * 177);
}

inline Words starting_sums(Words first_half, Words second_half) {
  return (-offset * first_half & 0xffff) | -offset * second_half << 16;
}

// The sums wrap on the way, and the result fits.
inline void add_products(const int32_t &word, const Words (&lines)[blocks_at_once], Words (&sums)[blocks_at_once]) {
  Words x, y;
  asm("vpbroadcastd %4, %2; vpmaddubsw %2, %5, %3; vpmaddubsw %2, %6, %2; vpaddw %3, %0, %0; vpaddw %2, %1, %1"
      : "+v"(sums[0]), "+v"(sums[1]), "=&v"(x), "=&v"(y)
      : "m"(word), "v"(lines[0]), "v"(lines[1]));
}

// Adds each word's two halves.
inline Words finished(Words sums) {
  asm("vpmaddwd %1, %0, %0" : "+v"(sums) : "v"(Words{} + 0x10001));
  return sums;
}

#endif

// Rounds the vectors x[0], x[step], x[2 * step] and so on.
template <Side side> void round_block(const Floats *x, int step, Block &block) {
  constexpr float limit = side == Side::left ? 127 : offset - 1;
  Floats squares[4] = {}, largest[4] = {};
  for (int i = 0; i < steps; i++) {
    for (int quarter = 0; quarter < 4; quarter++) {
      const Floats number = x[(quarter * steps + i) * step], square = number * number;
      squares[quarter] += square;
      largest[quarter] = greater(largest[quarter], square);
    }
  }
  const Floats peak = greater(greater(largest[0], largest[1]), greater(largest[2], largest[3]));
  Floats scales = greater(peak / (limit * limit), least_squared_scales(squares));
  for (int i = 0; i < lanes; i++) scales[i] = __builtin_sqrtf(scales[i]);
  // A number that is not finite must spoil its products, as it would in floating point.
  block.scales = scales + 0 * (squares[0] + squares[1] + squares[2] + squares[3]);

  const Floats factors = scales > 0 ? 1 / scales : scales;
  UnsignedWords sums[2] = {};
  for (int i = 0; i < steps; i++) {
    UnsignedWords word = {};
    for (int quarter = 0; quarter < 4; quarter++) {
      const Floats shifted = x[(quarter * steps + i) * step] * factors + (rounder + (side == Side::right ? offset : 0));
      const UnsignedWords byte = UnsignedWords(shifted) << 8 * quarter;
      word |= byte & 0xffu << 8 * quarter;
      sums[quarter / 2] += UnsignedWords(shifted);
    }
    block.bytes[i] = Words(word);
  }
  // The rounder's own bits are all above the lowest 16.
  if (side == Side::left) block.start = starting_sums(Words(sums[0] << 16) >> 16, Words(sums[1] << 16) >> 16);
}

// Rows says where some rows of floats start, and how far apart they are.
struct Rows {
  float *first;
  int64_t step;

  Rows from(int64_t row, int64_t column) const { return {first + row * step + column, step}; }
};

// Sets `to` to `from` plus the products of rows_at_once lines of a block, from a lane on, with blocks_at_once others.
// Inlined into a loop, it would lose its registers to addresses that the compiler works out ahead.
__attribute__((noinline)) void multiply_blocks(const Block &a, int64_t lane, const Block *b, const Rows &from,
                                               const Rows &to) {
  using Word = int32_t __attribute__((may_alias));
  const Word *const words = reinterpret_cast<const Word *>(a.bytes) + lane;
  Words sums[rows_at_once][blocks_at_once];
#pragma GCC unroll 8
  for (int i = 0; i < rows_at_once; i++) {
#pragma GCC unroll 4
    for (int j = 0; j < blocks_at_once; j++) sums[i][j] = Words{} + a.start[lane + i];
  }
  // Unrolled whole, this loop is no faster, and in some places in memory the CPU fetches it four times as slowly.
#pragma GCC unroll 2
  for (int step = 0; step < steps; step++) {
    Words lines[blocks_at_once];
#pragma GCC unroll 4
    for (int j = 0; j < blocks_at_once; j++) lines[j] = b[j].bytes[step];
#pragma GCC unroll 8
    for (int i = 0; i < rows_at_once; i++) add_products(words[step * lanes + i], lines, sums[i]);
  }
  const Rows source = from, target = to;
#pragma GCC unroll 8
  for (int i = 0; i < rows_at_once; i++) {
    const float scale = a.scales[lane + i];
#pragma GCC unroll 4
    for (int j = 0; j < blocks_at_once; j++) {
      const Floats product = __builtin_convertvector(finished(sums[i][j]), Floats) * (b[j].scales * scale);
      store(target.from(i, j * lanes).first, load(source.from(i, j * lanes).first) + product);
    }
  }
}

} // namespace
} // namespace kernels
