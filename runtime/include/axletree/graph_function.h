/* Functions that are made from graphs, and their serialised form. */

#ifndef AXLETREE_GRAPH_FUNCTION_H_
#define AXLETREE_GRAPH_FUNCTION_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "axletree/buffer.h"
#include "axletree/context.h"
#include "axletree/function.h"
#include "axletree/status.h"
#include "axletree/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Zero it, and set `struct_size` to its sizeof: later versions may add fields at the end. */
typedef struct ax_function_spec {
  size_t struct_size;
  const char* name;
  const char* description; /* Optional. */

  /* Traced tensors. An input cannot be repeated, and an output can. */
  ax_tensor* const* inputs;
  size_t num_inputs;
  ax_tensor* const* outputs;
  size_t num_outputs;

  /* Optional, one for each output. Otherwise arguments are named after their nodes. */
  const char* const* output_names;

  /* The nodes to copy. Without `has_body`, every node but those that supply the inputs. */
  const size_t* body;
  size_t num_body;

  /* Nodes of the body that run even if no output needs them. */
  const size_t* effects;
  size_t num_effects;

  /* Text that is kept with the function, and means nothing to the runtime. */
  const char* const* attribute_names;
  const char* const* attribute_values;
  size_t num_attributes;

  bool has_body;

  /* Gives the name a suffix that depends only on the definition. */
  bool append_hash;
} ax_function_spec;

/* The function is a copy: the graph can go on growing, or be deleted. */
AX_EXPORT ax_status* ax_graph_to_function(const ax_context* graph, const ax_function_spec* spec,
                                          ax_function** function);

/* These describe any function. Strings are borrowed from it. A function is stateful if it uses a
 * variable, a queue or a callback. */
AX_EXPORT ax_status* ax_function_name(const ax_function* function, const char** name);
AX_EXPORT ax_status* ax_function_is_stateful(const ax_function* function, bool* is_stateful);
AX_EXPORT ax_status* ax_function_arity(const ax_function* function, size_t* num_inputs,
                                       size_t* num_outputs);
AX_EXPORT ax_status* ax_function_input_at(const ax_function* function, size_t index,
                                          const char** name, ax_dtype* dtype);
AX_EXPORT ax_status* ax_function_output_at(const ax_function* function, size_t index,
                                           const char** name, ax_dtype* dtype);

/* The rest are AX_INVALID_ARGUMENT for a function that is made from a callback. */

AX_EXPORT ax_status* ax_function_description(const ax_function* function, const char** description);

/* A number that depends on the whole definition, apart from the stacks of its nodes. */
AX_EXPORT ax_status* ax_function_fingerprint(const ax_function* function, uint64_t* fingerprint);

/* One that the function lacks is AX_INVALID_ARGUMENT. */
AX_EXPORT ax_status* ax_function_attribute(const ax_function* function, const char* name,
                                           const char** value);

/* Makes a graph that is a copy of the function. Its first nodes are placeholders for the inputs. */
AX_EXPORT ax_status* ax_function_graph(const ax_function* function, ax_context** graph);

/* Where an output comes from in that graph, and its effects. `*nodes` is borrowed. */
AX_EXPORT ax_status* ax_function_output_source(const ax_function* function, size_t output,
                                               size_t* node, size_t* index);
AX_EXPORT ax_status* ax_function_effects(const ax_function* function, const size_t** nodes,
                                         size_t* count);

/* Makes a function with the same inputs and effects, the outputs of the given indices, and only the
 * nodes that those need. */
AX_EXPORT ax_status* ax_function_prune(const ax_function* function, const size_t* outputs,
                                       size_t count, ax_function** pruned);

/* Writes the function, those that it calls and their gradients as a versioned protobuf message. */
AX_EXPORT ax_status* ax_function_serialize(const ax_function* function, ax_buffer* buffer);

/* Corrupt bytes are AX_INVALID_ARGUMENT. A newer version of the format is AX_UNIMPLEMENTED. */
AX_EXPORT ax_status* ax_function_parse(const void* data, size_t size, ax_function** function);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_GRAPH_FUNCTION_H_ */
