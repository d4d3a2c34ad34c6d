// What gradient rules are written with. A rule computes nothing: it adds nodes to a function, which
// can then be run, traced or differentiated again.

#ifndef AXLETREE_CORE_OPS_BACKWARD_H_
#define AXLETREE_CORE_OPS_BACKWARD_H_

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/core/op_def.h"

namespace axletree {

// A traced tensor in that function.
class Value {
 public:
  Value(Context& graph, TensorRef tensor) : graph_(&graph), tensor_(std::move(tensor)) {}

  Context& graph() const { return *graph_; }
  const TensorRef& tensor() const { return tensor_; }
  DType dtype() const { return tensor_->dtype(); }
  size_t rank() const;

  // A scalar of the same type.
  Value Scalar(double number) const;

 private:
  Context* graph_;
  TensorRef tensor_;
};

using Values = std::vector<Value>;
using AttrList = std::initializer_list<NamedAttr>;

// The inputs of the op, and the gradients of its outputs that can have one. Only ranks are known.
// A complex gradient holds the derivatives by the real and the imaginary part, as its own parts.
struct Backward {
  const Attrs& attrs;
  Values inputs;
  Values gradients;

  const Value& x() const { return inputs[0]; }
  const Value& y() const { return inputs[1]; }
  const Value& g() const { return gradients[0]; }

  // One of the op's attributes, to pass on.
  NamedAttr attr(const char* name) const;
};

// An op with a list among its inputs needs its "T" and "N" among the attributes.
Values ApplyToList(std::string_view op, std::span<const Value> inputs, AttrList attrs);
Value Apply(std::string_view op, std::initializer_list<Value> inputs, AttrList attrs = {});

Value Cast(const Value& x, DType dtype);
Value SumLike(const Value& x, const Value& like);
Value ExpandDims(const Value& x, int64_t axis);

// These leave real numbers as they are. The real part keeps the type of `x`.
Value Conj(const Value& x);
Value RealPart(const Value& x);

// Takes a gradient back through a slope. A zero gradient stays zero even if the slope is not
// finite, so that a branch that was not taken cannot spoil the result.
Value Chain(const Value& gradient, const Value& slope);

// `x` where the condition holds, and zero elsewhere.
Value Only(const Value& condition, const Value& x);

Value operator-(const Value& x);
Value operator+(const Value& x, const Value& y);
Value operator-(const Value& x, const Value& y);
Value operator*(const Value& x, const Value& y);
Value operator/(const Value& x, const Value& y);
Value operator+(double x, const Value& y);
Value operator-(double x, const Value& y);
Value operator*(double x, const Value& y);

// See ax_op_gradient.
OpDefRef GradientOfPrimitive(const OpDef& def, const Call& call);

}  // namespace axletree

#endif  // AXLETREE_CORE_OPS_BACKWARD_H_
