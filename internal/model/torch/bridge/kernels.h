// CPU loops that do in one pass what takes libtorch several. They know nothing of tensors.
#pragma once

#include <cstdint>

namespace kernels {

// Dropout decides by hashing an element's position, so the backward pass can decide again in place of storing a mask.
struct Dropout {
  uint32_t seed;
  float probability;

  float factor(uint32_t position) const {
    uint32_t x = position * 0x9e3779b1u + seed;
    x = (x ^ x >> 16) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return (int32_t(x >> 8) >= int32_t(probability * (1 << 24))) * (1 / (1 - probability));
  }

  void apply(const float *from, float *to, int64_t count) const;
};

constexpr int head_width = 64;

// Attention is multi-head self-attention within each of the sequences that lie one after another in its rows.
struct Attention {
  const float *query, *key, *value;
  const int64_t *lengths;
  int64_t sequences, heads;
  Dropout dropout;
  float *weights; // heads × the sum of the squared lengths, written going forward and read going back

  void forward(float *out) const;
  void backward(const float *d_out, float *d_query, float *d_key, float *d_value) const;
};

} // namespace kernels
