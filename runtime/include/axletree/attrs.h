/* The attributes of an op. Each op declares its own; another name or kind is AX_INVALID_ARGUMENT.
 */

#ifndef AXLETREE_ATTRS_H_
#define AXLETREE_ATTRS_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "axletree/op.h"
#include "axletree/status.h"
#include "axletree/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t ax_attr_kind;
enum {
  AX_ATTR_BOOL = 1,
  AX_ATTR_INT = 2,
  AX_ATTR_TYPE = 3,
  AX_ATTR_INT_LIST = 4,
  AX_ATTR_TYPE_LIST = 5,
  AX_ATTR_FLOAT = 6,
  AX_ATTR_STRING = 7,
  AX_ATTR_SHAPE = 8,
  AX_ATTR_SHAPE_LIST = 9,
  AX_ATTR_TENSOR = 10,
  AX_ATTR_SYMBOL = 11 /* Not a declared kind: see ax_op_set_attr_symbol. */
};

/* The kind that the op declares for an attribute. */
AX_EXPORT ax_status* ax_op_attr_kind(const ax_op* op, const char* name, ax_attr_kind* kind);

/* Setting replaces an earlier or inferred value. */
AX_EXPORT ax_status* ax_op_set_attr_bool(ax_op* op, const char* name, bool value);
AX_EXPORT ax_status* ax_op_set_attr_int(ax_op* op, const char* name, int64_t value);
AX_EXPORT ax_status* ax_op_set_attr_type(ax_op* op, const char* name, ax_dtype value);
AX_EXPORT ax_status* ax_op_set_attr_int_list(ax_op* op, const char* name, const int64_t* values,
                                             size_t count);
AX_EXPORT ax_status* ax_op_set_attr_type_list(ax_op* op, const char* name, const ax_dtype* values,
                                              size_t count);
AX_EXPORT ax_status* ax_op_set_attr_float(ax_op* op, const char* name, double value);
AX_EXPORT ax_status* ax_op_set_attr_string(ax_op* op, const char* name, const char* value);
AX_EXPORT ax_status* ax_op_set_attr_shape(ax_op* op, const char* name, ax_partial_shape value);
AX_EXPORT ax_status* ax_op_set_attr_shape_list(ax_op* op, const char* name,
                                               const ax_partial_shape* values, size_t count);
AX_EXPORT ax_status* ax_op_set_attr_tensor(ax_op* op, const char* name, const ax_tensor* value);

/* Leaves an attribute of a traced op open. A function made from the op declares an attribute named
 * `symbol`, which each call sets. One that decides an argument's type or length cannot be open. */
AX_EXPORT ax_status* ax_op_set_attr_symbol(ax_op* op, const char* name, const char* symbol);

/* Getting gives the value, else the default, else AX_FAILED_PRECONDITION. Lists, strings and
 * lengths are borrowed until the op next changes. */
AX_EXPORT ax_status* ax_op_get_attr_bool(const ax_op* op, const char* name, bool* value);
AX_EXPORT ax_status* ax_op_get_attr_int(const ax_op* op, const char* name, int64_t* value);
AX_EXPORT ax_status* ax_op_get_attr_type(const ax_op* op, const char* name, ax_dtype* value);
AX_EXPORT ax_status* ax_op_get_attr_int_list(const ax_op* op, const char* name,
                                             const int64_t** values, size_t* count);
AX_EXPORT ax_status* ax_op_get_attr_type_list(const ax_op* op, const char* name,
                                              const ax_dtype** values, size_t* count);
AX_EXPORT ax_status* ax_op_get_attr_float(const ax_op* op, const char* name, double* value);
AX_EXPORT ax_status* ax_op_get_attr_string(const ax_op* op, const char* name, const char** value);
AX_EXPORT ax_status* ax_op_get_attr_shape(const ax_op* op, const char* name,
                                          ax_partial_shape* value);
AX_EXPORT ax_status* ax_op_get_attr_tensor(const ax_op* op, const char* name, ax_tensor** value);
AX_EXPORT ax_status* ax_op_get_attr_symbol(const ax_op* op, const char* name, const char** symbol);

/* Sets `*count` to the length of the list, and writes as many entries as `capacity` allows. */
AX_EXPORT ax_status* ax_op_get_attr_shape_list(const ax_op* op, const char* name,
                                               ax_partial_shape* values, size_t capacity,
                                               size_t* count);

/* List the attributes that were set or inferred. The name is borrowed until the op is reset or
 * deleted. */
AX_EXPORT ax_status* ax_op_attr_count(const ax_op* op, size_t* count);
AX_EXPORT ax_status* ax_op_attr_at(const ax_op* op, size_t index, const char** name,
                                   ax_attr_kind* kind);

/* Gives `op` each attribute of `source` that it declares and lacks. On failure it is unchanged. */
AX_EXPORT ax_status* ax_op_copy_attrs(ax_op* op, const ax_op* source);

/* Writes the attributes as a versioned protobuf message and sets `*size` to its length.
 *
 * With a null `buffer` this only measures. Too small a `capacity` is AX_INVALID_ARGUMENT.
 */
AX_EXPORT ax_status* ax_op_serialize_attrs(const ax_op* op, void* buffer, size_t capacity,
                                           size_t* size);

/* Gives `op` each serialised attribute that it lacks. On failure it is unchanged.
 *
 * Corrupt bytes, or an attribute the op does not declare, are AX_INVALID_ARGUMENT. A newer version
 * of the format is AX_UNIMPLEMENTED.
 */
AX_EXPORT ax_status* ax_op_parse_attrs(ax_op* op, const void* data, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_ATTRS_H_ */
