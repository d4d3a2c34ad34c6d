// The values of kernels are tested from Python. This gives the sanitizers large and odd sizes.

#include <thread>

#include "runtime/tests/graphs.h"

namespace axletree::testing {
namespace {

TEST_CASE("kernels and their gradients give several callers what they give one") {
  const Context context = NewContext();
  Floats values(211 * 211);
  for (size_t i = 0; i < values.size(); ++i) values[i] = 0.1 + i % 89 / 100.0;
  const Tensor x = FloatTensor({211, 211}, values), row = FloatTensor({211}, values);
  const std::vector<std::pair<const char*, Tensors>> calls = {
      {"exp", {x}},
      {"log", {x}},
      {"gelu", {x}},
      {"sin", {x}},
      {"softmax", {x}},
      {"log_softmax", {x}},
      {"divide", {x, row}},
      {"maximum", {x, x}},
      {"layer_norm", {x, row, row}},
      {"matmul", {x, x}},
      {"matmul_with_bias", {x, x, row}},
      {"pow", {x, row}},
      {"atan2", {row, x}},
  };
  const auto compute = [&] {
    std::vector<Floats> results;
    for (auto [name, inputs] : calls) {
      const Op op = NewOp(context, name, inputs);
      inputs.push_back(Execute(op));
      const Function gradient = Make(ax_function_delete, ax_op_gradient, op);
      for (const Tensor& result : ExecuteAll(NewCall(context, gradient, inputs))) {
        results.push_back(Values(result));
      }
    }
    return results;
  };
  const std::vector<Floats> expected = compute();
  std::vector<std::jthread> threads;
  for (int i = 0; i < 3; ++i) threads.emplace_back([&] { CHECK((compute() == expected)); });
}

}  // namespace

}  // namespace axletree::testing
