#ifndef AXLETREE_BASE_FUNCTION_REF_H_
#define AXLETREE_BASE_FUNCTION_REF_H_

namespace axletree {

template <class Signature>
class FunctionRef;

// A parameter that borrows any callable. Unlike std::function, it never allocates.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* target, Args... args) -> Result {
          return (*static_cast<const Callable*>(target))(args...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, args...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace axletree

#endif  // AXLETREE_BASE_FUNCTION_REF_H_
