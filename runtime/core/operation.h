#ifndef AXLETREE_CORE_OPERATION_H_
#define AXLETREE_CORE_OPERATION_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "runtime/core/context.h"

namespace axletree {

// What an `ax_op` points at: a call of a primitive or function that is being put together.
class Operation {
 public:
  Operation(Context& context, std::string_view name);
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation() { context_.DetachOp(); }

  void Reset(std::string_view name);

  const std::string& name() const { return def_->name; }
  const char* device() const { return device_; }
  const Tensors& inputs() const { return inputs_; }
  const Attrs& attrs() const { return attrs_; }
  Attrs& attrs() { return attrs_; }

  void SetDevice(std::string_view device);
  void AddInput(TensorRef input);
  void AddInputList(const Tensors& inputs);

  // Adds all of the attributes that are not set yet or, on failure, none.
  void AddMissingAttrs(std::span<const NamedAttr> attrs);

  int64_t InputLength(std::string_view name) const;
  int64_t OutputLength(std::string_view name) const;

  Tensors Execute(size_t capacity);

 private:
  const ArgDef& NextArg() const;

  Context& context_;
  OpDefRef def_;
  Attrs attrs_;
  Tensors inputs_;
  const char* device_ = "";
  size_t next_arg_ = 0;
  // Off once a list gets a single member, because nothing then says where that list ends.
  bool inferring_ = true;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_OPERATION_H_
