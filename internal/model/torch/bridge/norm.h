// Dropout, the sum and layer norm that follow it in a transformer, and the norm of gradients.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include "vectors.h"

namespace kernels {
namespace {

void drop(Dropout dropout, const float *from, float *to, int64_t count) {
  const int64_t whole = count / lanes * lanes;
#pragma omp parallel for firstprivate(dropout)
  for (int64_t i = 0; i < whole; i += lanes) store(to + i, load(from + i) * dropout_factors(dropout, i));
  for (int64_t i = whole; i < count; i++) to[i] = from[i] * dropout_factors(dropout, i)[0];
}

double sum_of_squares(const float *numbers, int64_t count) {
  constexpr int64_t part_size = 1 << 15;
  std::vector<float> parts(ceil_divide(count, part_size));
#pragma omp parallel for if (parts.size() > 1)
  for (size_t part = 0; part < parts.size(); part++) {
    const int64_t start = part * part_size, end = std::min(start + part_size, count);
    Floats squares = {};
    int64_t i = start;
    for (; i + lanes <= end; i += lanes) squares += load(numbers + i) * load(numbers + i);
    for (; i < end; i++) squares[0] += numbers[i] * numbers[i];
    parts[part] = sum_of(squares);
  }
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

void normalise(const ResidualNorm &norm, const float *x, const float *branch, const float *bias, float epsilon,
               float *out) {
#pragma omp parallel for
  for (int64_t row = 0; row < norm.rows; row++) {
    const auto [rows, width, weight, dropout, normalised, inverse_deviations] = norm;
    const int64_t start = row * width, end = start + width;
    Floats sum = {}, squares = {};
    for (int64_t i = start; i < end; i += lanes) {
      const Floats joined = load(x + i) + load(branch + i) * dropout_factors(dropout, i);
      store(normalised + i, joined);
      sum += joined;
    }
    const float mean = sum_of(sum) / width;
    for (int64_t i = start; i < end; i += lanes) {
      const Floats centred = load(normalised + i) - mean;
      squares += centred * centred;
    }
    const float inverse_deviation = 1 / std::sqrt(sum_of(squares) / width + epsilon);
    inverse_deviations[row] = inverse_deviation;
    for (int64_t i = start; i < end; i += lanes) {
      const Floats standard = (load(normalised + i) - mean) * inverse_deviation;
      store(normalised + i, standard);
      store(out + i, standard * load(weight + i - start) + load(bias + i - start));
    }
  }
}

void normalise_backward(const ResidualNorm &norm, const float *d_out, float *d_x, float *d_branch,
                        float *d_weight_sums, float *d_bias_sums) {
#pragma omp parallel for
  for (int64_t band = 0; band < ceil_divide(norm.rows, tile_size); band++) {
    const auto [rows, width, weight, dropout, normalised, inverse_deviations] = norm;
    float *d_weight = d_weight_sums + band * width, *d_bias = d_bias_sums + band * width;
    std::fill_n(d_weight, width, 0.f);
    std::fill_n(d_bias, width, 0.f);
    for (int64_t row = band * tile_size; row < std::min((band + 1) * tile_size, rows); row++) {
      const int64_t start = row * width;
      Floats sum = {}, along = {};
      for (int64_t i = 0; i < width; i += lanes) {
        const Floats d = load(d_out + start + i), standard = load(normalised + start + i);
        store(d_weight + i, load(d_weight + i) + d * standard);
        store(d_bias + i, load(d_bias + i) + d);
        sum += d * load(weight + i);
        along += d * load(weight + i) * standard;
      }
      const float mean = sum_of(sum) / width, projection = sum_of(along) / width;
      for (int64_t i = start; i < start + width; i += lanes) {
        const Floats d_standard = load(d_out + i) * load(weight + i - start);
        const Floats d = (d_standard - mean - load(normalised + i) * projection) * inverse_deviations[row];
        store(d_x + i, d);
        store(d_branch + i, d * dropout_factors(dropout, i));
      }
    }
  }
}

} // namespace
} // namespace kernels
