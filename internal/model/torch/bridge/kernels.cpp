// The build names the set of kernels in KERNELS. All else here is private, so that the sets cannot be mixed up.
#include "kernels.h"

#include "attention.h"
#include "norm.h"
#ifdef __AVX2__
#include "product.h"
#endif

namespace kernels {

const Kernels KERNELS = {
    drop, sum_of_squares, attend, attend_backward, normalise, normalise_backward,
#ifdef __AVX2__
    round_matrix, multiply, multiply_gelu, multiply_slopes,
#endif
};

} // namespace kernels
