#ifndef AXLETREE_CORE_OPERATION_H_
#define AXLETREE_CORE_OPERATION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/core/context.h"

namespace axletree {

// What an `ax_op` points at: a call of a primitive or function that is being put together.
class Operation {
 public:
  Operation(Context& context, OpDefRef def);
  Operation(Context& graph, size_t node);
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation();

  void Reset(std::string_view name);

  const OpDefRef& def() const { return call_.def; }
  const std::string& name() const { return def()->name; }
  const std::string& device() const { return placed_ ? placed_->name : wanted_device_; }
  const Tensors& inputs() const { return inputs_; }
  const Attrs& attrs() const { return call_.attrs; }
  Attrs& attrs() { return call_.attrs; }

  // These are for an op in a graph.
  NodeNotes& notes();
  const NodeNotes& notes() const;
  size_t node() const;

  void SetDevice(std::string_view device);
  void SetCancellation(std::shared_ptr<const std::atomic<bool>> flag) { is_cancelled_ = flag; }
  void AddInput(TensorRef input);
  void AddInputList(const Tensors& inputs);

  // Adds all of the attributes that are not set yet or, on failure, none.
  void AddMissingAttrs(std::span<const NamedAttr> attrs);

  int64_t InputLength(std::string_view name) const;
  int64_t OutputLength(std::string_view name) const;
  TypeList OutputTypes() const { return def()->CheckTypes({attrs(), inputs_}); }

  // Null for a function that has none.
  OpDefRef Gradient() const;

  Tensors Execute(size_t capacity);

 private:
  const ArgDef& NextArg() const;
  Tensors Trace();

  Context& context_;
  Node call_;  // Its edges are filled in only when it is traced.
  Tensors inputs_;
  std::string wanted_device_;
  DeviceRef placed_;
  std::shared_ptr<const std::atomic<bool>> is_cancelled_;
  std::optional<size_t> node_;
  size_t next_arg_ = 0;
  // Off once a list gets a single member, because nothing then says where that list ends.
  bool inferring_ = true;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_OPERATION_H_
