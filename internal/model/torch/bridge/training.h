// The part of bridge.cpp that training needs.
#pragma once

#include <map>

#include "autograd.h"
#include "linear.h"

namespace {

double joint_norm(const std::vector<at::Tensor> &tensors) {
  if (tensors[0].is_cuda()) return at::stack(at::_foreach_norm(tensors)).norm().item<double>();
  double squares = 0;
  for (auto &t : tensors) squares += operations::cpu().sum_of_squares(operations::floats(t.contiguous()), t.numel());
  return std::sqrt(squares);
}

std::vector<at::Tensor> all_held(void **handles, int count) {
  std::vector<at::Tensor> tensors;
  for (int i = 0; i < count; i++) tensors.push_back(held(handles[i]));
  return tensors;
}

} // namespace

int waldo_has_vnni(void) { return operations::has_vnni(); }

void *waldo_dropout(void *input, double probability) {
  PROTECT(return new at::Tensor(operations::Dropout::apply(held(input), probability));)
  return nullptr;
}

void *waldo_attend(void *query, void *key, void *value, void *lengths, double dropout) {
  using operations::Attention;
  PROTECT(return new at::Tensor(Attention::apply(held(query), held(key), held(value), held(lengths), dropout));)
  return nullptr;
}

void *waldo_residual_norm(void *input, void *branch, void *weight, void *bias, double dropout, double epsilon) {
  PROTECT(return new at::Tensor(operations::ResidualNorm::apply(held(input), held(branch), held(weight), held(bias),
                                                                dropout, epsilon));)
  return nullptr;
}

void *waldo_exact_linear(void *input, void *weight, void *bias) {
  PROTECT(return new at::Tensor(operations::ExactLinear::apply(held(input), held(weight), held(bias)));)
  return nullptr;
}

void waldo_rounded_linears(void *input, void **weights, void **biases, int count, void **outputs) {
  try {
    const auto all_weights = all_held(weights, count), all_biases = all_held(biases, count);
    const auto results =
        operations::RoundedLinears::apply(held(input), at::TensorList(all_weights), at::TensorList(all_biases));
    for (int i = 0; i < count; i++) outputs[i] = new at::Tensor(results[i]);
  } catch (const std::exception &e) {
    torch_last_err = strdup(e.what());
  }
}

void *waldo_rounded_feed_forward(void *input, void *up_weight, void *up_bias, void *down_weight, void *down_bias) {
  PROTECT(return new at::Tensor(operations::RoundedFeedForward::apply(held(input), held(up_weight), held(up_bias),
                                                                      held(down_weight), held(down_bias)));)
  return nullptr;
}

double waldo_adamw(void **weights, void **means, void **variances, const double *rates, const double *decays, int count,
                   int64_t step, double beta1, double beta2, double epsilon, double max_norm) {
  try {
    at::NoGradGuard no_grad;
    // One call updates all the tensors that share a rate and a decay: on a GPU, each call costs a launch.
    struct Group {
      std::vector<at::Tensor> weights, gradients, means, variances;
    };
    std::map<std::pair<double, double>, Group> groups;
    std::vector<at::Tensor> gradients;
    for (int i = 0; i < count; i++) {
      auto &weight = held(weights[i]);
      if (!weight.grad().defined()) continue;
      auto &group = groups[{rates[i], decays[i]}];
      gradients.push_back(weight.grad());
      group.weights.push_back(weight);
      group.gradients.push_back(weight.grad());
      group.means.push_back(held(means[i]));
      group.variances.push_back(held(variances[i]));
      weight.mutable_grad().reset();
    }
    if (gradients.empty()) return 0;
    const double norm = joint_norm(gradients);
    if (!std::isfinite(norm)) return norm;
    auto floats = gradients[0].options();
    auto step_number = at::full({}, static_cast<double>(step), floats);
    // The fused kernel divides gradients by this scale, which saves a pass for clipping.
    auto scale = at::full({}, std::max(1.0, (norm + 1e-6) / max_norm), floats);
    for (auto &[settings, group] : groups) {
      const std::vector<at::Tensor> steps(group.weights.size(), step_number);
      at::_fused_adamw_(group.weights, group.gradients, group.means, group.variances, {}, steps, settings.first, beta1,
                        beta2, settings.second, epsilon, false, false, scale);
    }
    return norm;
  } catch (const std::exception &e) {
    torch_last_err = strdup(e.what());
    return 0;
  }
}
