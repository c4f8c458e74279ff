// Matrix products in 8-bit integers, for training. A tile is rounded, or finished by GELU and rounded for the next
// product, while it is in the cache.
#pragma once

#include "blocks.h"

namespace kernels {
namespace {

constexpr int vectors_across = tile_size / lanes;
using RoundedTile = Block[vectors_across];
static_assert(sizeof(RoundedTile) == rounded_tile_bytes);

// A factor's tiles follow one another along its depth.
inline RoundedTile &tile_of(const Factor &factor, int64_t line, int64_t start) {
  const int64_t along = ceil_divide(factor.depth, tile_size);
  return static_cast<RoundedTile *>(factor.tiles)[line / tile_size * along + start / tile_size];
}

// A Tile is a square of a matrix. At the matrix's edge it has fewer rows or columns, and zeros in the rest.
struct Tile {
  int64_t top, left, rows, columns, matrix_columns;
  // The spare vector keeps a column's numbers from competing for the same few places in the cache.
  static constexpr int step = vectors_across + 1;
  Floats numbers[tile_size][step];

  float *row(int64_t i) { return reinterpret_cast<float *>(numbers[i]); }
  int64_t place(int64_t i) const { return (top + i) * matrix_columns + left; }
  bool full() const { return rows == tile_size && columns == tile_size; }

  void clear_missing_rows() { std::fill(row(0) + rows * step * lanes, row(0) + tile_size * step * lanes, 0.f); }

  void read(const float *matrix) {
    for (int64_t i = 0; i < rows; i++) {
      const float *from = matrix + place(i);
      if (columns < tile_size) {
        std::fill(std::copy_n(from, columns, row(i)), row(i) + tile_size, 0.f);
        continue;
      }
      for (int v = 0; v < vectors_across; v++) numbers[i][v] = load(from + v * lanes);
    }
    clear_missing_rows();
  }

  void write_column_sums(float *sums) const {
    Floats totals[vectors_across] = {};
    for (int64_t i = 0; i < rows; i++) {
      for (int v = 0; v < vectors_across; v++) totals[v] += numbers[i][v];
    }
    __builtin_memcpy(sums + top / tile_size * matrix_columns + left, totals, columns * sizeof(float));
  }

  // Meanwhile it fetches the tile of the matrix that starts at `next`, unless that is null.
  void round(Role role, const Rounded &to, const float *next = nullptr) const {
    const auto round_rows = role == Role::weight ? round_block<Side::right> : round_block<Side::left>;
    const auto round_columns = role == Role::gradient ? round_block<Side::left> : round_block<Side::right>;
    RoundedTile &by_rows = tile_of(to.rows, top, left), &by_columns = tile_of(to.columns, left, top);
    for (int block = 0; block < vectors_across; block++) {
      round_columns(&numbers[0][block], step, by_columns[block]);
      Floats transposed[vectors_across][lanes];
      for (int v = 0; v < vectors_across; v++) {
#pragma GCC unroll 16
        for (int i = 0; i < lanes; i++) transposed[v][i] = numbers[block * lanes + i][v];
        transpose(transposed[v]);
        for (int i = v; next && i < lanes; i += vectors_across) {
          prefetch(next + (block * lanes + i) * matrix_columns, tile_size);
        }
      }
      round_rows(transposed[0], 1, by_rows[block]);
    }
  }
};

template <class Work> void each_tile(int64_t rows, int64_t columns, Work work) {
#pragma omp parallel for collapse(2) schedule(guided)
  for (int64_t top = 0; top < rows; top += tile_size) {
    for (int64_t left = 0; left < columns; left += tile_size) {
      Tile tile;
      tile.top = top;
      tile.left = left;
      tile.rows = std::min<int64_t>(tile_size, rows - top);
      tile.columns = std::min<int64_t>(tile_size, columns - left);
      tile.matrix_columns = columns;
      work(tile);
    }
  }
}

// Sets `to` to `from` plus the product of two tiles. Meanwhile it fetches the tiles that follow them.
inline void multiply_tiles(const RoundedTile &a, const RoundedTile &b, int64_t rows, Rows from, Rows to) {
  constexpr int passes = tile_size / rows_at_once * vectors_across / blocks_at_once;
  constexpr int bytes_a_pass = ceil_divide(rounded_tile_bytes / cache_line, passes) * cache_line;
  int64_t ahead = rounded_tile_bytes;
  for (int block = 0; block < vectors_across; block += blocks_at_once) {
    for (int64_t i = 0; i < rows; i += rows_at_once) {
      prefetch(reinterpret_cast<const char *>(a) + ahead, bytes_a_pass);
      prefetch(reinterpret_cast<const char *>(b) + ahead, bytes_a_pass);
      ahead += bytes_a_pass;
      multiply_blocks(a[i / lanes], i % lanes, b + block, from.from(i, block * lanes), to.from(i, block * lanes));
    }
  }
}

// Computes a tile's part of a bias plus some products. The result goes to `matrix`, or stays in the tile if that is
// null.
void compute(Tile &tile, const Product *products, int count, const float *bias, float *matrix = nullptr) {
  float start[tile_size] = {};
  if (bias) std::copy_n(bias + tile.left, tile.columns, start);
  const Rows own = {tile.row(0), Tile::step * lanes};
  const bool direct = matrix && tile.full();
  Rows from = {start, 0};
  for (const Product *p = products; p < products + count; p++) {
    for (int64_t k = 0; k < p->left.depth; k += tile_size) {
      const bool last = p == products + count - 1 && k + tile_size >= p->left.depth;
      const Rows to = last && direct ? Rows{matrix + tile.place(0), tile.matrix_columns} : own;
      multiply_tiles(tile_of(p->left, tile.top, k), tile_of(p->right, tile.left, k), tile.rows, from, to);
      from = own;
    }
  }
  if (!matrix) return tile.clear_missing_rows();
  for (int64_t i = 0; !direct && i < tile.rows; i++) std::copy_n(tile.row(i), tile.columns, matrix + tile.place(i));
}

void round_matrix(const float *from, Role role, const Rounded &to, float *sums) {
  each_tile(to.rows.lines, to.rows.depth, [&](Tile &tile) {
    tile.read(from);
    if (sums) tile.write_column_sums(sums);
    const bool ends_row = tile.left + tile_size >= tile.matrix_columns;
    tile.round(role, to, from + (ends_row ? tile.place(tile_size) - tile.left : tile.place(0) + tile_size));
  });
}

void multiply(const Product *products, int count, const float *bias, float *out) {
  each_tile(products->left.lines, products->right.lines,
            [&](Tile &tile) { compute(tile, products, count, bias, out); });
}

// GELU's slope lies between -0.13 and 1.13, and is kept as a whole number of these.
constexpr float slope_unit = 0x1p-14f;
using Slopes = int16_t __attribute__((vector_size(2 * lanes)));

inline int64_t first_slopes(const Tile &tile) {
  return (tile.top * ceil_divide(tile.matrix_columns, tile_size) + tile.left) * vectors_across;
}

// Replaces x by GELU(x), and gives the slope there. The normal distribution's tail is Abramowitz and Stegun's 26.2.17.
inline Slopes apply_gelu(Floats &x) {
  const Floats density = 0.39894228f * exponential(-0.5f * x * x), t = 1 / (1 + 0.2316419f * greater(x, -x));
  Floats series = 1.330274429f * t - 1.821255978f;
  for (float coefficient : {1.781477937f, -0.356563782f, 0.319381530f}) series = series * t + coefficient;
  const Floats tail = density * series * t, below = x > 0 ? 1 - tail : tail, slope = below + x * density;
  x *= below;
  return __builtin_convertvector(Words(slope / slope_unit + rounder), Slopes);
}

void multiply_gelu(const Product &product, const float *bias, const Rounded &out, int16_t *slopes) {
  each_tile(product.left.lines, product.right.lines, [&](Tile &tile) {
    compute(tile, &product, 1, bias);
    Slopes *next = reinterpret_cast<Slopes *>(slopes) + first_slopes(tile);
    for (int64_t i = 0; i < tile.rows; i++) {
      for (int v = 0; v < vectors_across; v++) *next++ = apply_gelu(tile.numbers[i][v]);
    }
    tile.round(Role::input, out);
  });
}

void multiply_slopes(const Product &product, const int16_t *slopes, const Rounded &out, float *sums) {
  each_tile(product.left.lines, product.right.lines, [&](Tile &tile) {
    compute(tile, &product, 1, nullptr);
    const Slopes *next = reinterpret_cast<const Slopes *>(slopes) + first_slopes(tile);
    for (int64_t i = 0; i < tile.rows; i++) {
      for (int v = 0; v < vectors_across; v++) {
        tile.numbers[i][v] *= __builtin_convertvector(__builtin_convertvector(*next++, Words), Floats) * slope_unit;
      }
    }
    tile.write_column_sums(sums);
    tile.round(Role::gradient, out);
  });
}

} // namespace
} // namespace kernels
