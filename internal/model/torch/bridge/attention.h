// Attention within sequences that are packed with no padding. Captions are short, so one head of one sequence fits in
// the cache, and is worked through on its own.
#pragma once

#include <cmath>
#include <vector>

#include "vectors.h"

namespace kernels {
namespace {

const float temperature = 1 / std::sqrt(float(head_width));

// A View finds element (i, j) of a matrix at data[i * row_step + j * column_step].
struct View {
  const float *data;
  int64_t row_step, column_step = 1;

  View transposed() const { return {data, column_step, row_step}; }
};

// Sets out to a × b. The rows of b are contiguous, and `columns` is a multiple of `vectors` whole vectors.
template <int rows_at_once, int vectors>
void small_product(View a, View b, int64_t rows, int64_t depth, int64_t columns, float *out, int64_t out_step) {
  for (int64_t top = 0; top < rows; top += rows_at_once) {
    // Past the end, the last row is computed again.
    auto row = [&](int i) { return std::min(top + i, rows - 1); };
    for (int64_t column = 0; column < columns; column += vectors * lanes) {
      Floats sums[rows_at_once][vectors] = {};
      for (int64_t k = 0; k < depth; k++) {
#pragma GCC unroll 8
        for (int i = 0; i < rows_at_once; i++) {
          const float factor = a.data[row(i) * a.row_step + k * a.column_step];
#pragma GCC unroll 4
          for (int v = 0; v < vectors; v++) sums[i][v] += factor * load(b.data + k * b.row_step + column + v * lanes);
        }
      }
#pragma GCC unroll 8
      for (int i = 0; i < rows_at_once; i++) {
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) store(out + row(i) * out_step + column + v * lanes, sums[i][v]);
      }
    }
  }
}

// A Head is one head of one sequence. Its squares have a row for each token, padded to whole vectors.
struct Head {
  int64_t first, width;          // where its numbers start in a matrix of all heads, and that matrix's width
  int64_t position;              // of its first weight among all heads' weights, for dropout
  int64_t length, padded;        // in tokens
  float *weights, *spare_square; // two squares
  float *spare_columns;          // head_width rows of `padded` numbers

  // Sets square[i][j] to the dot product of the head's parts of a[i] and b[j], and fetches the next head's.
  void compare(const float *a, const float *b, float *square) const {
    for (int64_t top = 0; top < length; top += lanes) {
      for (int64_t i = top; i < std::min(top + lanes, length); i++) {
        prefetch(a + first + i * width + head_width, head_width);
        prefetch(b + first + i * width + head_width, head_width);
      }
      for (int k = 0; k < head_width; k += lanes) {
        Floats block[lanes];
#pragma GCC unroll 16
        for (int i = 0; i < lanes; i++) block[i] = load(b + first + std::min(top + i, length - 1) * width + k);
        transpose(block);
#pragma GCC unroll 16
        for (int i = 0; i < lanes; i++) store(spare_columns + (k + i) * padded + top, block[i]);
      }
    }
    small_product<8, 1>({a + first, width}, {spare_columns, padded}, length, head_width, padded, square, padded);
  }

  // Sets the head's part of out[i] to the sum of square[i][j] × values[j].
  void mix(View square, const float *values, float *out) const {
    small_product<3, 4>(square, {values + first, width}, length, length, head_width, out + first, width);
  }

  // Sets the weights to the softmax of the scores, with zeros in the padding.
  void weigh(const float *query, const float *key) const {
    compare(query, key, weights);
    for (float *row = weights; row < weights + length * padded; row += padded) {
      // The padding repeats the last score, so it cannot be the greatest alone.
      Floats greatest = load(row), sum = {};
      for (int64_t j = lanes; j < padded; j += lanes) greatest = greater(greatest, load(row + j));
      const float peak = reduce(greatest, greater);
      for (int j = 0; j < padded; j += lanes) {
        const Floats odds = exponential((load(row + j) - peak) * temperature);
        const Floats real = lane_numbers < int(length - j) ? odds : Floats{};
        store(row + j, real);
        sum += real;
      }
      const float share = 1 / sum_of(sum);
      for (int64_t j = 0; j < padded; j += lanes) store(row + j, load(row + j) * share);
    }
  }

  void drop(Dropout dropout, float *square, int64_t row) const {
    for (int64_t j = 0; dropout.probability > 0 && j < padded; j += lanes) {
      float *at = square + row * padded + j;
      store(at, load(at) * dropout_factors(dropout, position + row * length + j));
    }
  }
};

template <class Work> void each_head(const Attention &a, Work work) {
  std::vector<int64_t> rows(1), positions(1);
  int64_t longest = 0;
  for (int64_t s = 0; s < a.sequences; s++) {
    rows.push_back(rows.back() + a.lengths[s]);
    positions.push_back(positions.back() + a.heads * a.lengths[s] * a.lengths[s]);
    longest = std::max(longest, a.lengths[s]);
  }
#pragma omp parallel
  {
    std::vector<Floats> space((2 * longest + head_width) * ceil_divide(longest, lanes));
    float *const start = reinterpret_cast<float *>(space.data());
#pragma omp for collapse(2) schedule(guided, 4)
    for (int64_t s = 0; s < a.sequences; s++) {
      for (int64_t head = 0; head < a.heads; head++) {
        const int64_t length = a.lengths[s], padded = ceil_divide(length, lanes) * lanes, square = length * padded;
        work(Head{(rows[s] * a.heads + head) * head_width, a.heads * head_width, positions[s] + head * length * length,
                  length, padded, start, start + square, start + 2 * square});
      }
    }
  }
}

void attend(const Attention &a, float *out) {
  each_head(a, [&](const Head &head) {
    head.weigh(a.query, a.key);
    for (int64_t i = 0; i < head.length; i++) head.drop(a.dropout, head.weights, i);
    head.mix({head.weights, head.padded}, a.value, out);
  });
}

// Computing the weights again costs about as much as storing them would.
void attend_backward(const Attention &a, const float *d_out, float *d_query, float *d_key, float *d_value) {
  each_head(a, [&](const Head &head) {
    head.weigh(a.query, a.key);
    // This square holds the weights' gradients, and then the scores'.
    float *const d = head.spare_square;
    head.compare(d_out, a.value, d);
    for (int64_t i = 0; i < head.length; i++) {
      head.drop(a.dropout, d, i);
      const int64_t start = i * head.padded, end = start + head.padded;
      Floats weighted = {};
      for (int64_t j = start; j < end; j += lanes) weighted += load(head.weights + j) * load(d + j);
      const float mean = sum_of(weighted);
      for (int64_t j = start; j < end; j += lanes) {
        store(d + j, temperature * load(head.weights + j) * (load(d + j) - mean));
      }
      head.drop(a.dropout, head.weights, i);
    }
    const View weights = {head.weights, head.padded}, d_scores = {d, head.padded};
    head.mix(weights.transposed(), d_out, d_value);
    head.mix(d_scores, a.key, d_query);
    head.mix(d_scores.transposed(), a.query, d_key);
  });
}

} // namespace
} // namespace kernels
