// The CPU kernels as operations on tensors, with their gradients.
#pragma once

#include <torch/torch.h>

#include "kernels.h"

namespace operations {

using at::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// Following libtorch's choice of instructions lets ATEN_CPU_CAPABILITY=avx2 hold these kernels to AVX2 as well.
#ifdef __x86_64__
inline bool has_vnni() {
  static const bool has = at::get_cpu_capability() == "AVX512" && __builtin_cpu_supports("avx512vnni");
  return has;
}

inline const kernels::Kernels &cpu() { return has_vnni() ? kernels::vnni : kernels::baseline; }
#else
inline bool has_vnni() { return false; }

inline const kernels::Kernels &cpu() { return kernels::baseline; }
#endif

inline float *floats(const Tensor &t) { return t.defined() ? t.data_ptr<float>() : nullptr; }

// Makes room for a kernel's column sums.
inline Tensor partial_sums(int64_t rows, int64_t columns) {
  return at::empty({kernels::ceil_divide(rows, kernels::tile_size), columns});
}

inline int64_t draw_seed() { return at::empty({}, at::kLong).random_(UINT32_MAX).item<int64_t>(); }

inline kernels::Dropout saved_dropout(AutogradContext *context) {
  return {uint32_t(context->saved_data["seed"].toInt()), float(context->saved_data["probability"].toDouble())};
}

inline void save_dropout(AutogradContext *context, double probability) {
  context->saved_data["seed"] = probability > 0 ? draw_seed() : 0;
  context->saved_data["probability"] = probability;
}

struct Dropout : torch::autograd::Function<Dropout> {
  static Tensor forward(AutogradContext *context, Tensor x, double probability) {
    save_dropout(context, probability);
    return backward(context, {x})[0];
  }

  static variable_list backward(AutogradContext *context, variable_list gradients) {
    auto from = gradients[0].contiguous(), to = at::empty_like(from);
    cpu().dropout(saved_dropout(context), floats(from), floats(to), from.numel());
    return {to, {}};
  }
};

struct Attention : torch::autograd::Function<Attention> {
  static kernels::Attention arguments(AutogradContext *context, const variable_list &t) {
    return {floats(t[0]), floats(t[1]), floats(t[2]), t[3].data_ptr<int64_t>(), t[3].numel(),
            t[0].size(1) / kernels::head_width, saved_dropout(context)};
  }

  static Tensor forward(AutogradContext *context, Tensor query, Tensor key, Tensor value, Tensor lengths,
                        double dropout) {
    TORCH_CHECK(query.dim() == 2 && query.size(1) % kernels::head_width == 0 && key.sizes() == query.sizes() &&
                    value.sizes() == query.sizes() && lengths.sum().item<int64_t>() == query.size(0),
                "attention needs heads of 64 numbers, and lengths that add up to its rows");
    const variable_list inputs = {query.contiguous(), key.contiguous(), value.contiguous(), lengths};
    context->save_for_backward(inputs);
    save_dropout(context, dropout);
    auto out = at::empty(query.sizes());
    cpu().attend(arguments(context, inputs), floats(out));
    return out;
  }

  static variable_list backward(AutogradContext *context, variable_list gradients) {
    const auto saved = context->get_saved_variables();
    const auto d_out = gradients[0].contiguous();
    variable_list d = {at::empty_like(d_out), at::empty_like(d_out), at::empty_like(d_out), {}, {}};
    cpu().attend_backward(arguments(context, saved), floats(d_out), floats(d[0]), floats(d[1]), floats(d[2]));
    return d;
  }
};

struct ResidualNorm : torch::autograd::Function<ResidualNorm> {
  static kernels::ResidualNorm arguments(AutogradContext *context, const variable_list &t) {
    return {t[1].size(0), t[1].size(1), floats(t[0]), saved_dropout(context), floats(t[1]), floats(t[2])};
  }

  static Tensor forward(AutogradContext *context, Tensor x, Tensor branch, Tensor weight, Tensor bias, double dropout,
                        double epsilon) {
    TORCH_CHECK(x.dim() == 2 && x.size(1) % kernels::head_width == 0 && branch.sizes() == x.sizes() &&
                    weight.numel() == x.size(1) && bias.numel() == x.size(1),
                "a residual norm needs two matrices as wide as its weights, in whole heads of 64 numbers");
    const variable_list saved = {weight.contiguous(), at::empty(x.sizes()), at::empty({x.size(0)})};
    context->save_for_backward(saved);
    save_dropout(context, dropout);
    auto out = at::empty(x.sizes());
    cpu().normalise(arguments(context, saved), floats(x.contiguous()), floats(branch.contiguous()),
                    floats(bias.contiguous()), epsilon, floats(out));
    return out;
  }

  static variable_list backward(AutogradContext *context, variable_list gradients) {
    const auto saved = context->get_saved_variables();
    const auto d_out = gradients[0].contiguous(), d_x = at::empty_like(d_out), d_branch = at::empty_like(d_out);
    const auto d_weight = partial_sums(d_out.size(0), d_out.size(1)), d_bias = at::empty_like(d_weight);
    cpu().normalise_backward(arguments(context, saved), floats(d_out), floats(d_x), floats(d_branch), floats(d_weight),
                             floats(d_bias));
    return {d_x, d_branch, d_weight.sum(0), d_bias.sum(0), {}, {}};
  }
};

} // namespace operations
