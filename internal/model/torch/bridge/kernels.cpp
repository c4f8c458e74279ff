#include "kernels.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace kernels {
namespace {

const float temperature = 1 / std::sqrt(float(head_width));

float dot(const float *a, const float *b) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < head_width; i++) sum += a[i] * b[i];
  return sum;
}

void add(float *__restrict to, float factor, const float *__restrict from) {
  for (int i = 0; i < head_width; i++) to[i] += factor * from[i];
}

// Calls work for each head of each sequence, with where its first row and its first weight are.
template <class Work> void each_head(const Attention &a, Work work) {
  std::vector<int64_t> rows(1), weights(1);
  for (int64_t s = 0; s < a.sequences; s++) {
    rows.push_back(rows.back() + a.lengths[s]);
    weights.push_back(weights.back() + a.heads * a.lengths[s] * a.lengths[s]);
  }
#pragma omp parallel for collapse(2) schedule(dynamic, 4)
  for (int64_t s = 0; s < a.sequences; s++) {
    for (int64_t head = 0; head < a.heads; head++) {
      work((rows[s] * a.heads + head) * head_width, weights[s] + head * a.lengths[s] * a.lengths[s], a.lengths[s]);
    }
  }
}

} // namespace

void Dropout::apply(const float *from, float *to, int64_t count) const {
  const Dropout own = *this;
#pragma omp parallel for simd
  for (int64_t i = 0; i < count; i++) to[i] = from[i] * own.factor(i);
}

void Attention::forward(float *out) const {
  const int64_t width = heads * head_width;
  each_head(*this, [&](int64_t first, int64_t at, int64_t length) {
    for (int64_t i = 0; i < length; i++, at += length) {
      float *w = weights + at, sum = 0, mixed[head_width] = {};
      for (int64_t j = 0; j < length; j++) {
        w[j] = temperature * dot(query + first + i * width, key + first + j * width);
      }
      const float greatest = *std::max_element(w, w + length);
      for (int64_t j = 0; j < length; j++) sum += w[j] = std::exp(w[j] - greatest);
      for (int64_t j = 0; j < length; j++) {
        w[j] /= sum;
        add(mixed, w[j] * dropout.factor(at + j), value + first + j * width);
      }
      std::copy_n(mixed, head_width, out + first + i * width);
    }
  });
}

void Attention::backward(const float *d_out, float *d_query, float *d_key, float *d_value) const {
  const int64_t width = heads * head_width;
  each_head(*this, [&](int64_t first, int64_t at, int64_t length) {
    std::vector<float> d_weights(length);
    for (int64_t j = 0; j < length; j++) {
      std::fill_n(d_key + first + j * width, head_width, 0.f);
      std::fill_n(d_value + first + j * width, head_width, 0.f);
    }
    for (int64_t i = 0; i < length; i++, at += length) {
      const float *w = weights + at, *d_mixed = d_out + first + i * width;
      float mean = 0, d_asked[head_width] = {};
      for (int64_t j = 0; j < length; j++) {
        const float kept = dropout.factor(at + j);
        d_weights[j] = kept * dot(d_mixed, value + first + j * width), mean += w[j] * d_weights[j];
        add(d_value + first + j * width, kept * w[j], d_mixed);
      }
      for (int64_t j = 0; j < length; j++) {
        const float d_score = temperature * w[j] * (d_weights[j] - mean);
        add(d_asked, d_score, key + first + j * width);
        add(d_key + first + j * width, d_score, query + first + i * width);
      }
      std::copy_n(d_asked, head_width, d_query + first + i * width);
    }
  });
}

} // namespace kernels
