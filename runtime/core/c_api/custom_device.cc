#include <utility>

#include "runtime/core/backend.h"
#include "runtime/core/c_api/boundary.h"

using namespace axletree;
using namespace axletree::c_api;

namespace {

// The call, as a callback gets to see it.
struct Inspected : ax_op {
  Inspected(const OpDefRef& def, const Call& call) : ax_op(*call.context, def) {
    attrs() = call.attrs;
    SetDevice(ToString(*call.device));
    for (const TensorRef& input : call.inputs) AddInput(input);
  }
};

ax_context* HandleOf(Context& context) { return static_cast<ax_context*>(&context); }

class Callbacks final : public Backend {
 public:
  Callbacks(const ax_custom_device& record, std::shared_ptr<void> state)
      : record_(record), state_(std::move(state)) {
    if (record.version != AX_CUSTOM_DEVICE_VERSION) {
      throw FailedPrecondition("the device's record has version ", record.version, ", expected ",
                               AX_CUSTOM_DEVICE_VERSION);
    }
    NonNull(record.destroy, "destroy");
    NonNull(record.copy_in, "copy_in");
    NonNull(record.copy_out, "copy_out");
    NonNull(record.execute, "execute");
  }

  TensorRef CopyIn(Context& context, const TensorRef& tensor) const override {
    return CollectOutputs({&tensor, 1}, {tensor->dtype()}, [&](ax_tensor** in, ax_tensor** out) {
      return record_.copy_in(state_.get(), HandleOf(context), *in, out);
    })[0];
  }

  Array CopyOut(const Tensor& tensor) const override {
    const TensorRef shared = TensorRef::Share(tensor);
    const TensorRef copy =
        CollectOutputs({&shared, 1}, {tensor.dtype()}, [&](ax_tensor** in, ax_tensor** out) {
          return record_.copy_out(state_.get(), *in, out);
        })[0];
    // Kernels trust the shape, so it must be that of the elements.
    if (copy->device() == tensor.device() || copy->array().shape() != tensor.lengths()) {
      throw Error(AX_INTERNAL, Concat("a copy out of ", tensor.device()->name,
                                      " stayed there, or has another shape than its source"));
    }
    return copy->array();
  }

  Tensors Execute(const OpDefRef& def, const Call& call, const TypeList& types) const override {
    const Inspected op(def, call);
    return CollectOutputs({}, types, [&](ax_tensor**, ax_tensor** slots) {
      return record_.execute(state_.get(), HandleOf(*call.context), &op, slots, types.size());
    });
  }

  TensorRef Pack(Context& context, TensorSpan members) const override {
    if (record_.pack == nullptr) throw Error(AX_UNIMPLEMENTED, "the custom device cannot pack");
    return CollectOutputs(members, {members[0]->dtype()}, [&](ax_tensor** in, ax_tensor** out) {
      return record_.pack(state_.get(), HandleOf(context), in, members.size(), out);
    })[0];
  }

  std::optional<bool> Vote(const OpDefRef& def, const Call& call) const override {
    if (record_.vote == nullptr) return std::nullopt;
    const Inspected op(def, call);
    bool runs_here = false;
    ThrowIfFailed(record_.vote(state_.get(), &op, &runs_here));
    return runs_here;
  }

 private:
  const ax_custom_device record_;
  const std::shared_ptr<void> state_;
};

struct CustomData final : OpaqueData {
  Shape Lengths() const override {
    size_t rank = 0;
    ThrowIfFailed(record.rank(data.get(), &rank));
    CheckRank(rank);
    Shape shape(rank);
    for (size_t axis = 0; axis < rank; ++axis) {
      ThrowIfFailed(record.length(data.get(), axis, &shape[axis]));
    }
    CheckShape(shape, 1);
    return shape;
  }

  ax_custom_tensor record;
  const void* kind;  // Only compared.
  std::shared_ptr<void> data;
};

const CustomData* DataOf(const ax_tensor* tensor) {
  return static_cast<const CustomData*>(FromHandle(NonNull(tensor, "tensor"))->Await().opaque());
}

}  // namespace

ax_status* ax_context_add_device(ax_context* context, const char* name,
                                 const ax_custom_device* device, void* state) {
  return Guard([&] {
    const ax_custom_device record = ReadRecord(device, "device");
    auto backend = std::make_shared<const Callbacks>(record, OwnState(record.destroy, state));
    auto added = std::make_shared<Device>(DeviceName::Parse(NonNull(name, "name")));
    added->backend = std::move(backend);
    added->is_custom = !record.is_physical;
    added->memory = record.memory;
    added->incarnation = record.incarnation != 0 ? record.incarnation : NewIncarnation();
    NonNull(context, "context")->devices().Add(added);
  });
}

ax_status* ax_context_remove_device(ax_context* context, const char* name) {
  return Guard([&] {
    NonNull(context, "context")->devices().Remove(DeviceName::Parse(NonNull(name, "name")));
  });
}

ax_status* ax_tensor_new_custom(ax_context* context, const char* device, ax_dtype dtype,
                                const ax_custom_tensor* kind, void* data, ax_tensor** tensor) {
  return Guard([&] {
    const ax_custom_tensor record = ReadRecord(kind, "kind");
    std::shared_ptr<void> owner = OwnState(record.release, data);
    ax_tensor*& result = Result(tensor, "tensor");
    NonNull(record.rank, "rank");
    NonNull(record.length, "length");
    const DeviceRef home =
        NonNull(context, "context")->devices().Find(DeviceName::Parse(NonNull(device, "device")));
    if (home->backend == nullptr) throw InvalidArgument(home->name, " is not a custom device");
    const auto held = std::make_shared<CustomData>();
    held->record = record;
    held->kind = kind;
    held->data = std::move(owner);
    result = ToHandle(Tensor::Of(ParseDType(dtype), home, held).Detach());
  });
}

ax_status* ax_tensor_custom_data(const ax_tensor* tensor, const ax_custom_tensor* kind,
                                 void** data) {
  return Produce(data, "data", [&] {
    const CustomData* held = DataOf(tensor);
    return held != nullptr && held->kind == kind ? held->data.get() : nullptr;
  });
}

ax_status* ax_tensor_summary(const ax_tensor* tensor, ax_buffer* summary) {
  return Guard([&] {
    EmptyBuffer(summary, "summary");
    const CustomData* held = DataOf(tensor);
    if (held == nullptr || held->record.summarize == nullptr) return;
    ThrowIfFailed(held->record.summarize(held->data.get(), summary));
  });
}

bool ax_tensor_is_on_host(const ax_tensor* tensor) {
  if (tensor == nullptr || !FromHandle(tensor)->is_ready()) return false;
  try {
    return FromHandle(tensor)->Await().is_array();
  } catch (...) {
    return false;
  }
}
