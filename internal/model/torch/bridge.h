// What gotch lacks, on gotch's tensor handles. Failures go to gotch's per-thread error slot.
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void waldo_set_threads(int threads);
void waldo_set_autocast(int enabled);
void waldo_seed(int64_t seed);

// Says whether libtorch was built with CUDA, whether or not the machine has a GPU.
int waldo_built_for_cuda(void);

// Returns the memory of freed tensors to the kernel.
void waldo_trim(void);

// Part of an open file as a read-only vector of bytes, which stays valid after the file is closed or replaced.
void *waldo_map(int file, int64_t start, int64_t size);

// gotch's own GELU leaks a string on every call.
void *waldo_gelu(void *input);
void *waldo_gelu_tanh(void *input);

// Says whether the 8-bit products use AVX-512's VNNI, which makes them faster and more exact than AVX2 does.
int waldo_has_vnni(void);

// CPU operations with gradients: see bridge/autograd.h and bridge/linear.h.
void *waldo_dropout(void *input, double probability);
void *waldo_attend(void *query, void *key, void *value, void *lengths, double dropout);
void *waldo_residual_norm(void *input, void *branch, void *weight, void *bias, double dropout, double epsilon);
void *waldo_exact_linear(void *input, void *weight, void *bias);
void waldo_rounded_linears(void *input, void **weights, void **biases, int count, void **outputs);
void *waldo_rounded_feed_forward(void *input, void *up_weight, void *up_bias, void *down_weight, void *down_bias);

// Clips the gradients, applies AdamW and releases them. Returns their norm before clipping;
// where that is not finite, nothing is updated.
double waldo_adamw(void **weights, void **means, void **variances, const double *rates, const double *decays, int count,
                   int64_t step, double beta1, double beta2, double epsilon, double max_norm);

#ifdef __cplusplus
}
#endif
