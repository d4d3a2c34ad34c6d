#include <cstdint>
#include <utility>

#include "runtime/core/c_api/boundary.h"
#include "runtime/kernels/copy.h"

using namespace axletree;
using namespace axletree::c_api;

namespace {

// The array that a caller's arguments describe, as yet without elements.
Array Describe(ax_dtype dtype, const int64_t* shape, size_t rank, const void* data) {
  CheckRank(rank);
  const ShapeView lengths = Span(shape, rank, "shape");
  Array array(ParseDType(dtype), Shape(lengths.begin(), lengths.end()));
  if (array.dtype() == DType::kResource) throw InvalidArgument("only an op can make a resource");
  if (array.size() > 0) NonNull(data, "data");
  return array;
}

void CopyElements(const void* data, const int64_t* byte_strides, Array& array) {
  if (byte_strides == nullptr) return kernels::CopyBroadcast(data, array.shape(), array);
  kernels::CopyStrided(data, {byte_strides, array.shape().size()}, array);
}

void CheckAligned(const void* data, DType dtype) {
  const size_t size = ElementSize(RealOf(dtype));
  if (reinterpret_cast<uintptr_t>(data) % size != 0) {
    throw InvalidArgument("cannot wrap ", dtype, " data that is not aligned to ", size, " bytes");
  }
}

ax_tensor* NewHandle(Array array) { return ToHandle(Tensor::Of(std::move(array)).Detach()); }

}  // namespace

ax_status* ax_dtype_describe(ax_dtype dtype, const char** name, ax_dtype_kind* kind, size_t* size,
                             int32_t* digits) {
  return Guard([&] {
    const TypeInfo& info = InfoOf(ParseDType(dtype));
    *NonNull(name, "name") = info.name;
    *NonNull(kind, "kind") = info.kind;
    *NonNull(size, "size") = info.size;
    *NonNull(digits, "digits") = info.digits;
  });
}

ax_status* ax_partial_shape_merge(ax_partial_shape first, ax_partial_shape second, int64_t* room,
                                  ax_partial_shape* merged) {
  return Produce(merged, "merged", [&] {
    const PartialShape a = ReadShape(first), b = ReadShape(second);
    a.CheckAdmits(b, "the second shape");
    const PartialShape both = Merge(a, b);
    std::ranges::copy(both.lengths(), NonNull(room, "room"));
    return ax_partial_shape{ViewOf(both).rank, room};
  });
}

ax_status* ax_tensor_new(ax_dtype dtype, const int64_t* shape, size_t rank, const void* data,
                         const int64_t* byte_strides, ax_tensor** tensor) {
  return Guard([&] {
    ax_tensor*& result = Result(tensor, "tensor");
    Array array = Describe(dtype, shape, rank, data);
    CopyElements(data, byte_strides, array);
    result = NewHandle(std::move(array));
  });
}

ax_status* ax_tensor_wrap(ax_dtype dtype, const int64_t* shape, size_t rank, const void* data,
                          ax_release_fn release, void* state, ax_tensor** tensor) {
  return Guard([&] {
    const std::shared_ptr<void> owner = OwnState(release, state);
    ax_tensor*& result = Result(tensor, "tensor");
    Array array = Describe(dtype, shape, rank, data);
    if (array.size() == 0) {
      array.Allocate<void>();  // `data` may be null, which no reader should have to expect.
    } else {
      CheckAligned(data, array.dtype());
      array.Borrow({owner, data});
    }
    result = NewHandle(std::move(array));
  });
}

ax_tensor* ax_tensor_retain(ax_tensor* tensor) {
  return tensor == nullptr ? nullptr : ToHandle(TensorRef::Share(*FromHandle(tensor)).Detach());
}

void ax_tensor_release(ax_tensor* tensor) { TensorRef::Adopt(FromHandle(tensor)); }

bool ax_tensor_is_ready(const ax_tensor* tensor) {
  return tensor == nullptr || FromHandle(tensor)->is_ready();
}

ax_status* ax_tensor_dtype(const ax_tensor* tensor, ax_dtype* dtype) {
  return Guard([&] {
    *NonNull(dtype, "dtype") =
        static_cast<ax_dtype>(FromHandle(NonNull(tensor, "tensor"))->dtype());
  });
}

ax_status* ax_tensor_shape(const ax_tensor* tensor, const int64_t** shape, size_t* rank) {
  return Guard([&] {
    const Tensor& self = *FromHandle(NonNull(tensor, "tensor"));
    const Shape& lengths = self.traced() != nullptr ? self.array().shape() : self.lengths();
    *NonNull(shape, "shape") = lengths.data();
    *NonNull(rank, "rank") = lengths.size();
  });
}

ax_status* ax_tensor_data(const ax_tensor* tensor, const void** data, size_t* size) {
  return Guard([&] {
    const Array& array = ElementsOf(tensor, "tensor");
    *NonNull(data, "data") = array.data<void>();
    *NonNull(size, "size") = array.size_in_bytes();
  });
}

ax_status* ax_tensor_partial_shape(const ax_tensor* tensor, ax_partial_shape* shape) {
  return Produce(shape, "shape", [&] {
    const Tensor& self = *FromHandle(NonNull(tensor, "tensor"));
    if (self.traced() != nullptr) return ViewOf(self.traced()->shape);
    return ax_partial_shape{std::ssize(self.lengths()), self.lengths().data()};
  });
}

ax_status* ax_tensor_device(const ax_tensor* tensor, const char** device) {
  return Produce(device, "device", [&] {
    const DeviceRef& home = FromHandle(NonNull(tensor, "tensor"))->Await().device();
    return home ? home->name.c_str() : "";
  });
}
