// Matrix products in 8-bit integers, with a scale for every 128 numbers of a line. They are for training: each is off
// by about 2% of a typical result, which is lost in the noise of dropout and of the batch.
#pragma once

#include <cstdint>

namespace product {

// A Matrix is `lines` vectors of `depth` numbers each. One of its two steps is 1.
struct Matrix {
  const float *data;
  int64_t lines, depth, line_step, depth_step;
};

// Sets out[i][j] to left[i] · right[j], plus bias[j] unless that is null. The result is the same on any number of
// threads, and at any vector width.
using Multiply = void(const Matrix &left, const Matrix &right, const float *bias, float *out);

// product.cpp is compiled once for AVX2 and once for AVX-512.
Multiply multiply8, multiply16;

} // namespace product
