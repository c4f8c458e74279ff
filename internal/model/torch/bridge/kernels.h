// CPU loops that do in one pass what takes libtorch several. They know nothing of tensors: every matrix is a plain
// array, row after row. Their results are the same on any number of threads.
#pragma once

#include <cstdint>

namespace kernels {

constexpr int64_t ceil_divide(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }

// Dropout decides by hashing an element's position, so the backward pass can decide again in place of storing a mask.
struct Dropout {
  uint32_t seed;
  float probability;
};

constexpr int head_width = 64;

// Attention is multi-head self-attention within each of the sequences that lie one after another in its rows.
struct Attention {
  const float *query, *key, *value;
  const int64_t *lengths;
  int64_t sequences, heads;
  Dropout dropout;
};

// ResidualNorm is the layer norm of x + dropout(branch). Its width is a multiple of head_width.
struct ResidualNorm {
  int64_t rows, width;
  const float *weight;
  Dropout dropout;
  // These are written going forward, and read going back.
  float *normalised, *inverse_deviations;
};

// The 8-bit products work on square tiles. Within a tile, each row or column has a scale of its own.
constexpr int tile_size = 128, rounded_tile_bytes = tile_size * (tile_size + 8);

// A Factor is `lines` vectors of `depth` numbers each, rounded to 8 bits.
struct Factor {
  void *tiles;
  int64_t lines, depth;
};

// A Rounded matrix is kept as its rows and as its columns, since the forward and backward passes need one each.
struct Rounded {
  Factor rows, columns;
};

// A matrix's Role says on which side of a Product it stands: inputs' rows and all of a gradient are on the left.
enum class Role { input, weight, gradient };

// A Product is the matrix of left[i] · right[j].
struct Product {
  Factor left, right;
};

// Wherever a kernel takes `sums`, it writes one row of column sums for every tile_size rows, for the caller to add up.
struct Kernels {
  void (*dropout)(Dropout, const float *from, float *to, int64_t count);
  double (*sum_of_squares)(const float *numbers, int64_t count);

  void (*attend)(const Attention &, float *out);
  void (*attend_backward)(const Attention &, const float *d_out, float *d_query, float *d_key, float *d_value);

  void (*normalise)(const ResidualNorm &, const float *x, const float *branch, const float *bias, float epsilon,
                    float *out);
  void (*normalise_backward)(const ResidualNorm &, const float *d_out, float *d_x, float *d_branch,
                             float *d_weight_sums, float *d_bias_sums);

  // The rest are null on CPUs other than x86's. A bias or sums may be null.
  void (*round)(const float *from, Role, const Rounded &to, float *sums);
  // Adds up some products and a bias.
  void (*multiply)(const Product *, int count, const float *bias, float *out);
  // Rounds GELU(product + bias) as an input, and keeps GELU's slopes, which take whole tiles.
  void (*multiply_gelu)(const Product &, const float *bias, const Rounded &out, int16_t *slopes);
  // Rounds product × slopes as a gradient.
  void (*multiply_slopes)(const Product &, const int16_t *slopes, const Rounded &out, float *sums);
};

// kernels.cpp is compiled for every CPU that waldo runs on and, on x86, again for AVX-512 with VNNI.
extern const Kernels baseline, vnni;

} // namespace kernels
