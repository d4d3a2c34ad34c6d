#include "runtime/bindings/devices.h"

#include "runtime/bindings/attrs.h"
#include "runtime/bindings/function.h"
#include "runtime/bindings/handle.h"

namespace axletree::bindings {
namespace {

Handle Borrowed(ax_tensor* tensor) { return Handle(ax_tensor_retain(tensor)); }

ax_tensor* HandOver(nb::handle handle) {
  return ax_tensor_retain(nb::cast<const Handle&>(handle).get());
}

// The callee, the inputs, the attributes and the device.
nb::tuple Describe(const ax_op* op) {
  nb::list inputs;
  for (size_t i = 0, count = Get<size_t>(ax_op_input_count, op); i < count; ++i) {
    inputs.append(Borrowed(Get<ax_tensor*>(ax_op_input_at, op, i)));
  }
  ax_function* function = Get<ax_function*>(ax_op_function, op);
  const nb::object callee =
      function != nullptr ? nb::cast(Function(function)) : Text(Get<const char*>(ax_op_name, op));
  return nb::make_tuple(callee, inputs, GetAttrs(op), Text(Get<const char*>(ax_op_device, op)));
}

ax_status* CopyIn(void* device, ax_context*, ax_tensor* tensor, ax_tensor** copy) {
  return Callback([&] {
    *copy = HandOver(CallMethod(ObjectOf(device), "copy_in", nb::cast(Borrowed(tensor))));
  });
}

ax_status* CopyOut(void* device, ax_tensor* tensor, ax_tensor** copy) {
  return Callback([&] {
    *copy = HandOver(CallMethod(ObjectOf(device), "copy_out", nb::cast(Borrowed(tensor))));
  });
}

ax_status* Execute(void* device, ax_context*, const ax_op* op, ax_tensor** outputs, size_t count) {
  return Callback([&] {
    const nb::object results = CallMethod(ObjectOf(device), "execute", Describe(op));
    if (nb::len(results) != count) Raise(AX_INTERNAL, "the device gave a wrong number of outputs");
    for (size_t i = 0; i < count; ++i) outputs[i] = HandOver(results[i]);
  });
}

ax_status* Pack(void* device, ax_context*, ax_tensor* const* members, size_t count,
                ax_tensor** packed) {
  return Callback([&] {
    nb::list handles;
    for (ax_tensor* member : std::span(members, count)) handles.append(Borrowed(member));
    *packed = HandOver(CallMethod(ObjectOf(device), "pack", handles));
  });
}

ax_status* Vote(void* device, const ax_op* op, bool* runs_here) {
  return Callback(
      [&] { *runs_here = nb::cast<bool>(CallMethod(ObjectOf(device), "vote", Describe(op))); });
}

void AddDevice(const Context& context, const nb::str& name, nb::object callbacks, bool has_vote,
               bool is_physical, int64_t memory, uint64_t incarnation) {
  const char* chars = Chars(name);
  const ax_custom_device record = {
      sizeof(record), AX_CUSTOM_DEVICE_VERSION,  ReleaseObject, CopyIn, CopyOut,    Execute,
      Pack,           has_vote ? Vote : nullptr, is_physical,   memory, incarnation};
  Check(ax_context_add_device(context.get(), chars, &record, callbacks.release().ptr()));
}

// The data is an object with the methods `shape` and `summary`.
constexpr ax_custom_tensor kPythonTensor = {
    .struct_size = sizeof(ax_custom_tensor),
    .release = ReleaseObject,
    .rank =
        [](void* data, size_t* rank) {
          return Callback([&] { *rank = ToInts(CallMethod(ObjectOf(data), "shape")).size(); });
        },
    .length =
        [](void* data, size_t axis, int64_t* length) {
          return Callback([&] { *length = ToInts(CallMethod(ObjectOf(data), "shape")).at(axis); });
        },
    .summarize =
        [](void* data, ax_buffer* summary) {
          return Callback([&] {
            const nb::object text = CallMethod(ObjectOf(data), "summary");
            Check(ax_buffer_append(summary, Chars(text), std::string_view(Chars(text)).size()));
          });
        },
};

Handle Wrap(const Context& context, const nb::str& device, nb::handle dtype, nb::object data) {
  const char* name = Chars(device);
  const ax_dtype type = TypeCode(dtype);
  return Handle(Get<ax_tensor*>(ax_tensor_new_custom, context.get(), name, type, &kPythonTensor,
                                data.release().ptr()));
}

nb::object Unwrap(const Handle& handle) {
  void* data = Get<void*>(ax_tensor_custom_data, handle.Await(), &kPythonTensor);
  return data == nullptr ? nb::none() : nb::borrow(ObjectOf(data));
}

nb::str TextOf(const Buffer& buffer) {
  const nb::bytes bytes = buffer.ToBytes();
  return Text({bytes.c_str(), bytes.size()});
}

nb::str Summary(const Handle& handle) {
  const Buffer summary;
  Check(ax_tensor_summary(handle.Await(), summary.get()));
  return TextOf(summary);
}

Handle PackHandles(const Context& context, const nb::list& members) {
  const std::vector<ax_tensor*> tensors = ToTensors(members);
  ax_tensor* packed = nullptr;
  Check(WithoutGil(
      [&] { return ax_tensor_pack(context.get(), tensors.data(), tensors.size(), &packed); }));
  return Handle(packed);
}

nb::str MergeNames(const nb::str& first, const nb::str& second) {
  const Buffer merged;
  Check(ax_device_name_merge(Chars(first), Chars(second), merged.get()));
  return TextOf(merged);
}

template <auto kCompare>
bool CompareNames(const nb::str& first, const nb::str& second) {
  return Get<bool>(kCompare, Chars(first), Chars(second));
}

template <auto kChange>
void WithName(const Context& context, const nb::str& name) {
  Check(kChange(context.get(), Chars(name)));
}

}  // namespace

void BindDevices(nb::module_& module) {
  module.def("add_device", AddDevice)
      .def("remove_device", WithName<ax_context_remove_device>)
      .def("set_local_task", WithName<ax_context_set_local_task>)
      .def("wrap", Wrap)
      .def("unwrap", Unwrap)
      .def("summary", Summary)
      .def("pack", PackHandles)
      .def("merge_names", MergeNames)
      .def("name_matches", CompareNames<ax_device_name_matches>)
      .def("same_address_space", CompareNames<ax_device_name_same_address_space>);
}

}  // namespace axletree::bindings
