#ifndef AXLETREE_BASE_LAZY_H_
#define AXLETREE_BASE_LAZY_H_

#include <atomic>
#include <memory>

namespace axletree {

// A value that is computed when it is first needed. Threads that race each compute it, and one
// wins: a lock could deadlock with one that the computation takes, such as Python's.
template <class T>
class Lazy {
 public:
  ~Lazy() { delete value_.load(); }

  const T& Get(auto compute) const {
    const T* known = value_;
    if (known != nullptr) return *known;
    auto made = std::make_unique<const T>(compute());
    return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

 private:
  mutable std::atomic<const T*> value_ = nullptr;
};

}  // namespace axletree

#endif  // AXLETREE_BASE_LAZY_H_
