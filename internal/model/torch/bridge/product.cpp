#include "product.h"

#include <immintrin.h>

#include <algorithm>
#include <memory>

#define JOINED(name, count) name##count
#define NAMED(name, count) JOINED(name, count)

namespace product {
namespace {

constexpr int lanes = LANES, block_depth = 128, steps = block_depth / 4, tile_rows = 4, tile_panels = 2;
using Floats = float __attribute__((vector_size(4 * lanes), aligned(4), may_alias));
using Words = int32_t __attribute__((vector_size(4 * lanes)));
using Shorts = uint16_t __attribute__((vector_size(4 * lanes)));

// A Block is 128 numbers from each of `lanes` lines. A panel is the blocks that those lines fill.
struct Block {
  Words bytes[steps]; // four numbers of a line to a word, a quarter of the block apart
  Floats scales;
  Words start; // what the sums start from, to cancel the right factor's offset
};

// The instruction takes one factor unsigned, and saturates unless that is under 128.
constexpr int offset = 64;
enum Side { left = 127, right = offset - 1 };

int64_t whole(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }
Floats greater(Floats a, Floats b) { return a > b ? a : b; }

// Past `count` numbers, load gives zeros and store does nothing.
template <class Vector = Floats> Vector load(const float *from, int64_t count) {
  typedef Vector Unaligned __attribute__((aligned(4), may_alias));
  if (count >= int64_t(sizeof(Vector) / 4)) return *(const Unaligned *)from;
  Vector part = {};
  for (int i = 0; i < count; i++) part[i] = from[i];
  return part;
}

void store(float *to, int64_t count, Floats values) {
  if (count >= lanes) return void(*(Floats *)to = values);
  for (int i = 0; i < count; i++) to[i] = values[i];
}

// A Patch is the numbers of one block, with a line in each lane.
using Patch = Floats[block_depth];

// Reads lines that each lie together in memory.
void transpose(const Matrix &m, int64_t line, int64_t start, Patch &to) {
  for (int lane = 0; lane < lanes; lane += 8) {
    for (int64_t k = start; k < start + block_depth; k += 8) {
      __m256 v[8], t[8];
      for (int i = 0; i < 8; i++) {
        v[i] = load<__m256>(m.data + std::min(line + lane + i, m.lines - 1) * m.line_step + k, m.depth - k);
      }
      for (int i = 0; i < 8; i += 2) {
        t[i] = _mm256_unpacklo_ps(v[i], v[i + 1]);
        t[i + 1] = _mm256_unpackhi_ps(v[i], v[i + 1]);
      }
      for (int i = 0; i < 4; i++) {
        const int at = i / 2 * 4 + i % 2;
        v[2 * i] = _mm256_shuffle_ps(t[at], t[at + 2], 0x44), v[2 * i + 1] = _mm256_shuffle_ps(t[at], t[at + 2], 0xee);
      }
      for (int i = 0; i < 4; i++) {
        _mm256_storeu_ps((float *)&to[k - start + i] + lane, _mm256_permute2f128_ps(v[i], v[i + 4], 0x20));
        _mm256_storeu_ps((float *)&to[k - start + i + 4] + lane, _mm256_permute2f128_ps(v[i], v[i + 4], 0x31));
      }
    }
  }
}

template <Side side> void quantize(const Patch &x, Block &block) {
  Floats squares[4] = {}, largest[4] = {};
  for (int i = 0; i < steps; i++) {
    for (int q = 0; q < 4; q++) {
      const Floats square = x[q * steps + i] * x[q * steps + i];
      squares[q] += square, largest[q] = greater(largest[q], square);
    }
  }
  // Each half of a block is summed in 16 bits. Rounding adds at most 4 to a half's length, so with lengths of 177 no
  // dot product reaches 2^15.
  const Floats length = greater(squares[0] + squares[1], squares[2] + squares[3]) / (177.f * 177);
  const Floats peak = greater(greater(largest[0], largest[1]), greater(largest[2], largest[3]));
  Floats scales = greater(peak / float(side * side), length);
  for (int i = 0; i < lanes; i++) scales[i] = __builtin_sqrtf(scales[i]);
  // A number that is not finite must spoil its products, as it would in floating point.
  block.scales = scales + 0 * (squares[0] + squares[1]);

  const Floats factors = scales > 0 ? 1 / scales : scales;
  Words sums[2] = {};
  for (int i = 0; i < steps; i++) {
    Words word = {};
    for (int q = 0; q < 4; q++) {
      // Adding 1.5 × 2^23 leaves the nearest integer in a float's low bits.
      const Words rounded = (Words)(x[q * steps + i] * factors + (0x1.8p23f + (side == right ? offset : 0))) & 0xffff;
      word |= (rounded & 0xff) << 8 * q, sums[q / 2] += rounded;
    }
    block.bytes[i] = word;
  }
  block.start = (-offset * sums[0] & 0xffff) | -offset * sums[1] << 16;
}

// Every thread of the team takes a share.
template <Side side> void pack(const Matrix m, int64_t panels, int64_t blocks, Block *to) {
  // Where lines lie side by side, taking several panels at once keeps reading sequential.
  constexpr int together = 64 / lanes;
  Patch patches[together];
  const int group = m.depth_step == 1 ? 1 : together;
#pragma omp for collapse(2) nowait
  for (int64_t first = 0; first < panels; first += group) {
    for (int64_t block = 0; block < blocks; block++) {
      const int64_t start = block * block_depth, count = std::min<int64_t>(group, panels - first);
      for (int64_t k = start; m.depth_step != 1 && k < start + block_depth; k++) {
        const float *from = m.data + k * m.depth_step + first * lanes;
        for (int p = 0; p < together; p++) {
          __builtin_prefetch(from + 8 * m.depth_step + p * lanes);
          patches[p][k - start] = load(from + p * lanes, k < m.depth ? m.lines - (first + p) * lanes : 0);
        }
      }
      for (int p = 0; p < count; p++) {
        if (m.depth_step == 1) transpose(m, (first + p) * lanes, start, patches[p]);
        quantize<side>(patches[p], to[(first + p) * blocks + block]);
      }
    }
  }
}

// Adds the products of four lines of a block with all the lines of two others.
void accumulate(const Block &a, int lane, const Block &b, const Block &c, Floats (&totals)[tile_rows][tile_panels]) {
  auto word = [&](const Words &line, int i) -> const int32_t & { return ((const int32_t *)&line)[lane + i]; };
  Words sums[tile_rows][tile_panels];
  for (int i = 0; i < tile_rows; i++) sums[i][0] = sums[i][1] = Words{} + word(a.start, i);
#pragma GCC unroll 4
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < tile_rows; i++) {
      // Left to itself, the compiler reorders these and runs out of registers. Sums wrap on the way; the result fits.
      Words x, y;
      asm("vpbroadcastd %4, %2; vpmaddubsw %2, %5, %3; vpmaddubsw %2, %6, %2; vpaddw %3, %0, %0; vpaddw %2, %1, %1"
          : "+v"(sums[i][0]), "+v"(sums[i][1]), "=&v"(x), "=&v"(y)
          : "m"(word(a.bytes[step], i)), "v"(b.bytes[step]), "v"(c.bytes[step]));
    }
  }
  for (int i = 0; i < tile_rows; i++) {
    for (int p = 0; p < tile_panels; p++) {
      asm("vpmaddwd %1, %0, %0" : "+v"(sums[i][p]) : "v"(Shorts{} + 1));
      totals[i][p] += __builtin_convertvector(sums[i][p], Floats) * ((p ? c : b).scales * a.scales[lane + i]);
    }
  }
}

} // namespace

void NAMED(multiply, LANES)(const Matrix &l, const Matrix &r, const float *bias, float *out) {
  constexpr int64_t width = tile_panels * lanes;
  const int64_t rows = l.lines, columns = r.lines, blocks = whole(l.depth, block_depth);
  const int64_t left_panels = whole(rows, lanes), right_panels = whole(columns, width) * tile_panels;
  const std::unique_ptr<Block[]> packed(new Block[(left_panels + right_panels) * blocks]);
  Block *const a = packed.get(), *const b = a + left_panels * blocks;
  // A band of the right factor stays in the second-level cache while the left one passes by.
  const int64_t band = width * std::max<int64_t>(200 * 1024 / (tile_panels * blocks * sizeof(Block) + 1), 1);
#pragma omp parallel
  {
    pack<left>(l, left_panels, blocks, a);
    pack<right>(r, right_panels, blocks, b);
#pragma omp barrier
#pragma omp for collapse(2) schedule(guided, 4)
    for (int64_t start = 0; start < columns; start += band) {
      for (int64_t top = 0; top < rows; top += lanes) {
        for (int64_t column = start; column < std::min(start + band, columns); column += width) {
          const Block *own = a + top / lanes * blocks, *first = b + column / lanes * blocks;
          Floats totals[lanes / tile_rows][tile_rows][tile_panels];
          for (int p = 0; p < tile_panels; p++) {
            const Floats base = load(bias + column + p * lanes, bias ? columns - column - p * lanes : 0);
            for (int i = 0; i < lanes; i++) {
              totals[i / tile_rows][i % tile_rows][p] = base;
              __builtin_prefetch(out + (top + i) * columns + column + p * lanes, 1);
            }
          }
          for (int64_t k = 0; k < blocks; k++) {
            for (int lane = 0; lane < lanes; lane += tile_rows) {
              accumulate(own[k], lane, first[k], first[blocks + k], totals[lane / tile_rows]);
            }
          }
          for (int i = 0; i < std::min<int64_t>(lanes, rows - top); i++) {
            for (int p = 0; p < tile_panels; p++) {
              store(out + (top + i) * columns + column + p * lanes, columns - column - p * lanes,
                    totals[i / tile_rows][i % tile_rows][p]);
            }
          }
        }
      }
    }
  }
}

} // namespace product
