#include "runtime/core/library.h"

#include <mutex>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/ops/primitives.h"
#include "runtime/core/wire/function.h"

namespace axletree {
namespace {

bool AreSame(const OpDefRef& a, const OpDefRef& b) {
  return a == b || (a->body && b->body && wire::Fingerprint(*a) == wire::Fingerprint(*b));
}

void CheckSame(const OpDefRef& known, const OpDefRef& added) {
  if (AreSame(known, added)) return;
  throw Error(AX_ALREADY_EXISTS, Concat("another function is named '", added->name, "'"));
}

}  // namespace

OpDefRef Library::Find(std::string_view name) const {
  if (was_added_to_) {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.find(name);
    if (found != entries_.end()) return found->second.function;
  }
  if (OpDefRef primitive = FindPrimitive(name)) return primitive;
  throw Error(AX_NOT_FOUND, Concat("no primitive or function is named '", name, "'"));
}

void Library::Add(const OpDefRef& function, const OpDefRef& gradient) {
  const std::lock_guard lock(mutex_);
  was_added_to_ = true;
  for (const OpDefRef& added : {function, gradient}) {
    const auto found = added ? entries_.find(added->name) : entries_.end();
    if (found != entries_.end()) CheckSame(found->second.function, added);
  }
  if (gradient && gradient->name == function->name) CheckSame(function, gradient);
  Entry& entry = entries_.try_emplace(function->name, function).first->second;
  if (!gradient) return;
  if (entry.gradient && !AreSame(entry.gradient, gradient)) {
    throw InvalidArgument("'", function->name, "' already has the gradient '", entry.gradient->name,
                          "'");
  }
  if (!entry.gradient) entry.gradient = gradient;
  entries_.try_emplace(gradient->name, gradient);
}

void Library::Remove(std::string_view name) {
  Entry removed;  // Outlives the lock, since a release callback may use this library.
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    throw Error(AX_NOT_FOUND, Concat("no function is named '", name, "'"));
  }
  removed = std::move(entries_.extract(found).mapped());
}

OpDefRef Library::GradientOf(const OpDefRef& function) const {
  if (!function->is_function()) return nullptr;
  const std::shared_lock lock(mutex_);
  const auto found = entries_.find(function->name);
  const bool is_known = found != entries_.end() && AreSame(found->second.function, function);
  return is_known ? found->second.gradient : nullptr;
}

std::vector<OpDefRef> Library::functions() const {
  const std::shared_lock lock(mutex_);
  std::vector<OpDefRef> functions;
  for (const auto& [name, entry] : entries_) functions.push_back(entry.function);
  return functions;
}

}  // namespace axletree
