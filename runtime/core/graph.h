#ifndef AXLETREE_CORE_GRAPH_H_
#define AXLETREE_CORE_GRAPH_H_

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/core/op_def.h"

namespace axletree {

struct Frame {
  std::string file;
  int64_t line;
  std::string function;
};

// What a node has beyond the call that it stands for.
struct NodeNotes {
  std::string name;
  std::vector<size_t> control_inputs;
  std::vector<Frame> stack;
};

struct Node {
  explicit Node(OpDefRef op);
  Node(const Node&);
  Node(Node&&) noexcept;
  Node& operator=(Node&&) noexcept;
  ~Node();

  OpDefRef def;
  OpDefRef gradient;  // For a function that has one attached.
  Attrs attrs;
  std::vector<Edge> inputs;
  DeviceName device;
  NodeNotes notes;

  // Of the outputs. The graph fills these in.
  TypeList types;
  Shapes shapes;
};

Node Placeholder(DType dtype, PartialShape shape);
bool IsPlaceholder(const Node& node);

// Gives out names, and numbers those that are taken.
class UniqueNames {
 public:
  std::string Claim(const std::string& wanted);

 private:
  std::map<std::string, int64_t> last_suffix_;
};

// Nodes that each come after all that they depend on. They never change or move, so one thread can
// run some while another adds more.
class Graph {
 public:
  Graph();

  // Checks the node as far as is possible without values, and gives its number.
  size_t Add(Node node);

  size_t size() const;
  const Node& node(size_t number) const;

  TensorRef Output(Edge edge) const;
  Edge Source(const Tensor& tensor) const;

 private:
  const uint64_t id_;
  mutable std::mutex mutex_;
  std::deque<Node> nodes_;
  UniqueNames names_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_GRAPH_H_
