// The CPU kernels as operations on tensors, with their gradients.
#pragma once

#include <torch/torch.h>

#include "kernels.h"
#include "product.h"

namespace operations {

using at::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

inline float *floats(const Tensor &t) { return t.data_ptr<float>(); }

inline int64_t draw_seed() { return at::empty({}, at::kLong).random_(UINT32_MAX).item<int64_t>(); }

inline kernels::Dropout saved_dropout(AutogradContext *context) {
  return {uint32_t(context->saved_data["seed"].toInt()), float(context->saved_data["probability"].toDouble())};
}

inline void save_dropout(AutogradContext *context, double probability) {
  context->saved_data["seed"] = probability > 0 ? draw_seed() : 0, context->saved_data["probability"] = probability;
}

struct Dropout : torch::autograd::Function<Dropout> {
  static Tensor forward(AutogradContext *context, Tensor x, double probability) {
    save_dropout(context, probability);
    return backward(context, {x})[0];
  }

  static variable_list backward(AutogradContext *context, variable_list gradients) {
    auto from = gradients[0].contiguous(), to = at::empty_like(from);
    saved_dropout(context).apply(floats(from), floats(to), from.numel());
    return {to, {}};
  }
};

struct Attention : torch::autograd::Function<Attention> {
  static kernels::Attention kernel(AutogradContext *context, const variable_list &t) {
    return {floats(t[0]), floats(t[1]), floats(t[2]), t[3].data_ptr<int64_t>(), t[3].numel(),
            t[0].size(1) / kernels::head_width, saved_dropout(context), floats(t[4])};
  }

  static Tensor forward(AutogradContext *context, Tensor query, Tensor key, Tensor value, Tensor lengths,
                        double dropout) {
    TORCH_CHECK(query.dim() == 2 && query.size(1) % kernels::head_width == 0 && key.sizes() == query.sizes() &&
                    value.sizes() == query.sizes() && lengths.sum().item<int64_t>() == query.size(0),
                "attention needs heads of 64 numbers, and lengths that add up to its rows");
    auto weights = at::empty({query.size(1) / kernels::head_width * lengths.dot(lengths).item<int64_t>()});
    variable_list inputs = {query.contiguous(), key.contiguous(), value.contiguous(), lengths, weights};
    context->save_for_backward(inputs), save_dropout(context, dropout);
    auto out = at::empty(query.sizes());
    kernel(context, inputs).forward(floats(out));
    return out;
  }

  static variable_list backward(AutogradContext *context, variable_list gradients) {
    auto d_out = gradients[0].contiguous();
    variable_list d = {at::empty_like(d_out), at::empty_like(d_out), at::empty_like(d_out), {}, {}};
    kernel(context, context->get_saved_variables()).backward(floats(d_out), floats(d[0]), floats(d[1]), floats(d[2]));
    return d;
  }
};

// Gives left × rightᵀ + bias. Either factor may be a transposed view.
inline Tensor rounded_product(Tensor left, Tensor right, const Tensor &bias = {}) {
#ifdef __x86_64__
  auto matrix = [](Tensor &t) -> product::Matrix {
    if (t.stride(0) != 1 && t.stride(1) != 1) t = t.contiguous();
    return {floats(t), t.size(0), t.size(1), t.stride(0), t.stride(1)};
  };
  TORCH_CHECK(left.dim() == 2 && right.dim() == 2 && left.size(1) == right.size(1),
              "the factors of a product do not match");
  auto out = at::empty({left.size(0), right.size(0)});
  const bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  auto multiply = wide ? product::multiply16 : product::multiply8;
  multiply(matrix(left), matrix(right), bias.defined() ? floats(bias) : nullptr, floats(out));
  return out;
#else
  return at::linear(left, right, bias);
#endif
}

struct RoundedLinear : torch::autograd::Function<RoundedLinear> {
  static Tensor forward(AutogradContext *context, Tensor x, Tensor weight, Tensor bias) {
    context->save_for_backward({x, weight});
    return rounded_product(x, weight, bias);
  }

  static variable_list backward(AutogradContext *context, variable_list gradients) {
    auto saved = context->get_saved_variables();
    const Tensor &x = saved[0], &weight = saved[1], &d_y = gradients[0];
    const Tensor d_x = context->needs_input_grad(0) ? rounded_product(d_y, weight.t()) : Tensor();
    return {d_x, rounded_product(d_y.t(), x.t()), d_y.sum(0)};
  }
};

} // namespace operations
