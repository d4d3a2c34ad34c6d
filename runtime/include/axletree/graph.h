/* Graphs. A graph is a context in which ax_op_execute computes nothing: it checks the op, adds it
 * as a node and gives traced tensors, which have a type and a partial shape but no data.
 *
 * Nodes are numbered from 0 and never change. A traced tensor serves only in its own graph, and no
 * other tensor does: bring values in with the ops "placeholder" and "constant". Passing any other
 * context as `graph` is AX_INVALID_ARGUMENT.
 */

#ifndef AXLETREE_GRAPH_H_
#define AXLETREE_GRAPH_H_

#include <stddef.h>
#include <stdint.h>

#include "axletree/context.h"
#include "axletree/op.h"
#include "axletree/status.h"
#include "axletree/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Delete it with ax_context_delete. */
AX_EXPORT ax_status* ax_graph_new(ax_context** graph);

/* One level of the stack of calls that made a node. Errors of the node show them. */
typedef struct ax_frame {
  const char* file;
  int64_t line;
  const char* function;
} ax_frame;

/* These describe the node that a traced op will become. Its name is that of the op unless set, and
 * gets a number if it is taken. A control input is a node that must run first. Frames go from the
 * outermost to the innermost. */
AX_EXPORT ax_status* ax_op_set_node_name(ax_op* op, const char* name);
AX_EXPORT ax_status* ax_op_add_control_input(ax_op* op, size_t node);
AX_EXPORT ax_status* ax_op_add_frame(ax_op* op, ax_frame frame);

/* These read them back. Pointers are borrowed until the op next changes. */
AX_EXPORT ax_status* ax_op_node_name(const ax_op* op, const char** name);
AX_EXPORT ax_status* ax_op_control_inputs(const ax_op* op, const size_t** nodes, size_t* count);
AX_EXPORT ax_status* ax_op_frame_count(const ax_op* op, size_t* count);
AX_EXPORT ax_status* ax_op_frame_at(const ax_op* op, size_t index, ax_frame* frame);

/* The node that the op last became, or that it was read from. */
AX_EXPORT ax_status* ax_op_node(const ax_op* op, size_t* node);

/* How many tensors a complete op gives. */
AX_EXPORT ax_status* ax_op_output_count(const ax_op* op, size_t* count);

AX_EXPORT ax_status* ax_graph_node_count(const ax_context* graph, size_t* count);

/* Makes an op that is a copy of a node, to be read with the functions above and those of op.h. */
AX_EXPORT ax_status* ax_graph_node_at(ax_context* graph, size_t node, ax_op** op);

/* From a node's output to its traced tensor, and back. A node or an output that does not exist is
 * AX_OUT_OF_RANGE. */
AX_EXPORT ax_status* ax_graph_output(const ax_context* graph, size_t node, size_t index,
                                     ax_tensor** tensor);
AX_EXPORT ax_status* ax_graph_source(const ax_context* graph, const ax_tensor* tensor, size_t* node,
                                     size_t* index);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_GRAPH_H_ */
