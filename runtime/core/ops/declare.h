// The pieces that declarations in several families share.

#ifndef AXLETREE_CORE_OPS_DECLARE_H_
#define AXLETREE_CORE_OPS_DECLARE_H_

#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/ops/backward.h"
#include "runtime/core/ops/primitives.h"

namespace axletree {

using UnaryKernel = void (*)(const Array&, Array&);
using BinaryKernel = void (*)(const Array&, const Array&, Array&);

// An element type that arguments share.
AttrDef TypeAttr(DTypeSet allowed, const char* name = "T");

ArgDef FixedArg(const char* name, DType dtype);

// An argument of the type of the parts of "T".
ArgDef RealArg(const char* name);

// The attribute "axis", as an index into the shape of an input.
size_t AxisOf(const Call& call, size_t input = 0);

Shapes One(PartialShape shape);

// Shape rules.
Shapes ShapeOfFirst(const Call& call);
Shapes ShapeOfLast(const Call& call);
Shapes BroadcastShape(const Call& call);
Shapes ShapeWithAxis(const Call& call);  // That of the first input, which must have the "axis".
Shapes DeclaredShape(const Call& call);  // By the attribute "shape".

// From "x" to "out", both of type "T", with further attributes. An op that takes bools is one that
// only moves elements. Any other computes, and so has floats of 16 bits widened.
OpDef Transform(const char* name, DTypeSet types, std::vector<AttrDef> attrs, ShapeRule shape_rule,
                Kernel kernel, GradientRule gradient);

// Element by element. The inputs "x1" and "x2" broadcast.
OpDef Unary(const char* name, DTypeSet types, UnaryKernel kernel, GradientRule gradient = nullptr);
OpDef Binary(const char* name, DTypeSet types, BinaryKernel kernel,
             GradientRule gradient = nullptr);

// The same op with one output of another type.
OpDef Giving(DType dtype, OpDef def);

// The same op, whose shape rule copes with inputs of unknown rank.
OpDef AnyRank(OpDef def);

// Adds a last input "like", of which only the shape matters. Gradients use such ops, since lengths
// may be unknown until the run.
OpDef WithLike(OpDef def);

}  // namespace axletree

#endif  // AXLETREE_CORE_OPS_DECLARE_H_
