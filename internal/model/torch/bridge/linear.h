// Linear layers that can be trained on a CPU, in float32 or with their factors rounded to 8 bits.
#pragma once

#include "autograd.h"

namespace operations {

// Gives x × weightᵀ + bias by oneDNN, which picks its instructions by what the CPU has, where BLAS goes by its name.
inline Tensor exact_product(const Tensor &x, const Tensor &weight, const std::optional<Tensor> &bias = {}) {
  torch::jit::Stack arguments = {x, weight, bias, "none", c10::List<std::optional<at::Scalar>>(), "none"};
  c10::Dispatcher::singleton().findSchemaOrThrow("mkldnn::_linear_pointwise", "").callBoxed(&arguments);
  return arguments.back().toTensor();
}

struct ExactLinear : torch::autograd::Function<ExactLinear> {
  static Tensor forward(AutogradContext *context, Tensor x, Tensor weight, Tensor bias) {
    context->save_for_backward({x, weight});
    return exact_product(x, weight, bias);
  }

  static variable_list backward(AutogradContext *context, variable_list gradients) {
    const auto saved = context->get_saved_variables();
    const Tensor &x = saved[0], &weight = saved[1], &d_y = gradients[0];
    const Tensor d_x = context->needs_input_grad(0) ? exact_product(d_y, weight.t()) : Tensor();
    return {d_x, exact_product(d_y.t(), x.t()), d_y.sum(0)};
  }
};

// A Factor's tensor is lines × depth in shape, so that autograd can save it whole, but its storage holds the tiles.
inline Tensor new_factor(int64_t lines, int64_t depth) {
  using namespace kernels;
  const int64_t tiles = ceil_divide(lines, tile_size) * ceil_divide(depth, tile_size);
  return at::empty({tiles * rounded_tile_bytes}, at::kByte).as_strided({lines, depth}, {0, 0});
}

inline kernels::Factor factor(const Tensor &t) { return {t.data_ptr(), t.size(0), t.size(1)}; }

inline kernels::Product product(const Tensor &left, const Tensor &right) {
  TORCH_CHECK(left.size(1) == right.size(1), "the factors of a product do not match");
  return {factor(left), factor(right)};
}

struct Rounded {
  Tensor rows, columns;

  Rounded(int64_t height, int64_t width) : rows(new_factor(height, width)), columns(new_factor(width, height)) {}

  kernels::Rounded factors() const { return {factor(rows), factor(columns)}; }
};

inline Rounded rounded(const Tensor &matrix, kernels::Role role, const Tensor &sums = {}) {
  TORCH_CHECK(cpu().round, "8-bit products need an x86 CPU");
  TORCH_CHECK(matrix.dim() == 2 && matrix.numel() > 0, "the factors of a product must be matrices, and not empty");
  const Rounded to(matrix.size(0), matrix.size(1));
  cpu().round(floats(matrix.contiguous()), role, to.factors(), floats(sums));
  return to;
}

inline Tensor checked_bias(const Tensor &bias, int64_t outputs) {
  TORCH_CHECK(bias.numel() == outputs, "a bias does not match its weights");
  return bias.contiguous();
}

inline Tensor multiply(const std::vector<kernels::Product> &products, const Tensor &bias = {}) {
  auto out = at::empty({products[0].left.lines, products[0].right.lines});
  cpu().multiply(products.data(), products.size(), floats(bias), floats(out));
  return out;
}

// RoundedLinears applies several layers to one input, which is then rounded once and gets one gradient.
struct RoundedLinears : torch::autograd::Function<RoundedLinears> {
  static variable_list forward(AutogradContext *context, Tensor x, at::TensorList weights, at::TensorList biases) {
    const Rounded input = rounded(x, kernels::Role::input);
    variable_list outputs, saved = {input.columns};
    for (size_t i = 0; i < weights.size(); i++) {
      const Rounded weight = rounded(weights[i], kernels::Role::weight);
      outputs.push_back(multiply({product(input.rows, weight.rows)}, checked_bias(biases[i], weights[i].size(0))));
      saved.push_back(weight.columns);
    }
    context->save_for_backward(saved);
    return outputs;
  }

  static variable_list backward(AutogradContext *context, variable_list gradients) {
    const auto saved = context->get_saved_variables();
    const size_t count = gradients.size();
    variable_list d(1 + 2 * count);
    std::vector<Rounded> d_outputs;
    std::vector<kernels::Product> through_weights;
    for (size_t i = 0; i < count; i++) {
      const Tensor sums = partial_sums(gradients[i].size(0), gradients[i].size(1));
      d_outputs.push_back(rounded(gradients[i], kernels::Role::gradient, sums));
      through_weights.push_back(product(d_outputs[i].rows, saved[1 + i]));
      d[1 + i] = multiply({product(d_outputs[i].columns, saved[0])});
      d[1 + count + i] = sums.sum(0);
    }
    if (context->needs_input_grad(0)) d[0] = multiply(through_weights);
    return d;
  }
};

// RoundedFeedForward is two layers with GELU between them. What lies between is only ever stored rounded.
struct RoundedFeedForward : torch::autograd::Function<RoundedFeedForward> {
  static Tensor forward(AutogradContext *context, Tensor x, Tensor up_weight, Tensor up_bias, Tensor down_weight,
                        Tensor down_bias) {
    using namespace kernels;
    const auto input = rounded(x, Role::input), up = rounded(up_weight, Role::weight);
    const int64_t rows = x.size(0), width = up_weight.size(0);
    const operations::Rounded hidden(rows, width);
    const auto slopes =
        at::empty({ceil_divide(rows, tile_size), ceil_divide(width, tile_size), tile_size, tile_size}, at::kShort);
    cpu().multiply_gelu(product(input.rows, up.rows), floats(checked_bias(up_bias, width)), hidden.factors(),
                        slopes.data_ptr<int16_t>());
    const auto down = rounded(down_weight, Role::weight);
    context->save_for_backward({input.columns, up.columns, slopes, hidden.columns, down.columns});
    return multiply({product(hidden.rows, down.rows)}, checked_bias(down_bias, down_weight.size(0)));
  }

  static variable_list backward(AutogradContext *context, variable_list gradients) {
    const auto saved = context->get_saved_variables();
    const Tensor &input = saved[0], &up = saved[1], &slopes = saved[2], &hidden = saved[3], &down = saved[4];
    const int64_t rows = gradients[0].size(0), width = hidden.size(0);
    const Tensor down_sums = partial_sums(rows, gradients[0].size(1)), up_sums = partial_sums(rows, width);
    const Rounded d_out = rounded(gradients[0], kernels::Role::gradient, down_sums), d_hidden(rows, width);
    const Tensor d_down = multiply({product(d_out.columns, hidden)});
    cpu().multiply_slopes(product(d_out.rows, down), slopes.data_ptr<int16_t>(), d_hidden.factors(), floats(up_sums));
    const Tensor d_up = multiply({product(d_hidden.columns, input)});
    return {multiply({product(d_hidden.rows, up)}), d_up, up_sums.sum(0), d_down, down_sums.sum(0)};
  }
};

} // namespace operations
