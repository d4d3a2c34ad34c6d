#ifndef AXLETREE_CORE_RESOURCES_QUEUE_H_
#define AXLETREE_CORE_RESOURCES_QUEUE_H_

#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/base/function_ref.h"
#include "runtime/core/resources/resource.h"

namespace axletree {

// First in, first out. Callers are served in the order they came, so batches do not mingle. Waiting
// ends with the current RunScope, or once the optional `is_interrupted` says so.
class Queue : public Resource {
 public:
  using InterruptCheck = bool (*)();
  static constexpr const char* kName = "queue";

  Queue(DType dtype, PartialShape shape, size_t capacity)
      : Resource(dtype, std::move(shape)), capacity_(capacity) {}

  // If waiting fails, the elements that got in stay.
  void Put(std::span<const Array> elements, InterruptCheck is_interrupted);

  // Takes `count` elements or, from a closed queue, at least `least`. On failure it takes none.
  std::vector<Array> Take(size_t count, size_t least, InterruptCheck is_interrupted);

  void Close();
  size_t size() const;

 private:
  class Turn;
  using Lock = std::unique_lock<std::mutex>;

  void Wait(Lock& lock, InterruptCheck is_interrupted, FunctionRef<bool()> is_done);
  void ForgetOtherThreads() override;
  bool has_ended() const { return is_closed_ && putters_.empty(); }

  const size_t capacity_;
  std::condition_variable changed_;
  // A batch that fails puts back what it had gathered, and that can be more than there is room for.
  // The surplus waits at the end, as a blocked put would, and does not count towards the size.
  std::deque<Array> elements_;
  std::list<Turn*> putters_, takers_;
  bool is_closed_ = false;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_RESOURCES_QUEUE_H_
