/* Tensors: counted references to immutable, dense, row-major arrays. */

#ifndef AXLETREE_TENSOR_H_
#define AXLETREE_TENSOR_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "axletree/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define AX_MAX_RANK 64

typedef int32_t ax_dtype;
enum {
  AX_FLOAT32 = 1,
  AX_FLOAT64 = 2,
  AX_INT32 = 3,
  AX_INT64 = 4,
  AX_BOOL = 5,     /* One byte. Anything but zero is true. */
  AX_RESOURCE = 6, /* Refers to a variable or a queue. Only ops make one, and it has no data. */
  AX_INT8 = 7,
  AX_INT16 = 8,
  AX_UINT8 = 9,
  AX_UINT16 = 10,
  AX_UINT32 = 11,
  AX_UINT64 = 12,
  AX_FLOAT16 = 13,
  AX_BFLOAT16 = 14,  /* The upper half of a float32. */
  AX_COMPLEX64 = 15, /* Two float32s, of which the real part is first. */
  AX_COMPLEX128 = 16
};

typedef int32_t ax_dtype_kind;
enum {
  AX_KIND_RESOURCE = 0,
  AX_KIND_BOOL = 1,
  AX_KIND_SIGNED = 2,
  AX_KIND_UNSIGNED = 3,
  AX_KIND_FLOAT = 4,
  AX_KIND_COMPLEX = 5
};

/* Types are numbered from 1 without gaps, and a number past the last is AX_INVALID_ARGUMENT.
 *
 * `size` is that of an element in bytes. `digits` is how many binary digits of a number the type
 * keeps, without the sign. The name is borrowed, and lasts for ever.
 */
AX_EXPORT ax_status* ax_dtype_describe(ax_dtype dtype, const char** name, ax_dtype_kind* kind,
                                       size_t* size, int32_t* digits);

/* A shape that may be known only in part. A negative rank is unknown, and `lengths` is then not
 * read. A length of -1 is unknown. */
typedef struct ax_partial_shape {
  int64_t rank;
  const int64_t* lengths;
} ax_partial_shape;

/* Gives all that either shape knows. Shapes that conflict are AX_INVALID_ARGUMENT. The result
 * points into `room`, which must have space for AX_MAX_RANK lengths. */
AX_EXPORT ax_status* ax_partial_shape_merge(ax_partial_shape first, ax_partial_shape second,
                                            int64_t* room, ax_partial_shape* merged);

typedef struct ax_tensor ax_tensor;

/* Gives up state that was handed to the runtime. It may be called on any thread. */
typedef void (*ax_release_fn)(void* state);

/* Copies host memory, which need not be aligned, into a new tensor.
 *
 * `data` points at the first element. `byte_strides` has one entry per axis, of any sign, or is
 * null for dense row-major data. `shape` may be null for a scalar, and `data` for an empty tensor.
 */
AX_EXPORT ax_status* ax_tensor_new(ax_dtype dtype, const int64_t* shape, size_t rank,
                                   const void* data, const int64_t* byte_strides,
                                   ax_tensor** tensor);

/* Makes a tensor that uses dense row-major host memory, aligned to its element size, in place.
 * Complex numbers need only the alignment of their parts. Variables and queues keep a copy instead.
 *
 * The runtime never writes to `data`. It calls the optional `release(state)` exactly once: when it
 * has no more use for the memory, or before returning an error.
 */
AX_EXPORT ax_status* ax_tensor_wrap(ax_dtype dtype, const int64_t* shape, size_t rank,
                                    const void* data, ax_release_fn release, void* state,
                                    ax_tensor** tensor);

/* Adds a reference and returns its argument. */
AX_EXPORT ax_tensor* ax_tensor_retain(ax_tensor* tensor);

AX_EXPORT void ax_tensor_release(ax_tensor* tensor);

/* Never waits: the type is known before the value is. */
AX_EXPORT ax_status* ax_tensor_dtype(const ax_tensor* tensor, ax_dtype* dtype);

/* False only while an asynchronous op has yet to deliver the tensor or fail. */
AX_EXPORT bool ax_tensor_is_ready(const ax_tensor* tensor);

/* These wait for the op that computes the tensor, and return its error if it failed. The
 * pointers they give are borrowed from the tensor. `size` is in bytes. */
AX_EXPORT ax_status* ax_tensor_shape(const ax_tensor* tensor, const int64_t** shape, size_t* rank);
AX_EXPORT ax_status* ax_tensor_data(const ax_tensor* tensor, const void** data, size_t* size);

/* Like those, but these also answer for a traced tensor: with what is known of its shape, and with
 * the empty name. */
AX_EXPORT ax_status* ax_tensor_partial_shape(const ax_tensor* tensor, ax_partial_shape* shape);
AX_EXPORT ax_status* ax_tensor_device(const ax_tensor* tensor, const char** device);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_TENSOR_H_ */
