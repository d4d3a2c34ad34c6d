// The serialised options of a run. docs/runtime-formats.md gives their schema.

#ifndef AXLETREE_CORE_WIRE_RUN_OPTIONS_H_
#define AXLETREE_CORE_WIRE_RUN_OPTIONS_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace axletree::wire {

struct RunOptions {
  int64_t time_limit;
  bool trace;
};

std::string SerializeRunOptions(const RunOptions& options);
RunOptions ParseRunOptions(std::string_view bytes);

}  // namespace axletree::wire

#endif  // AXLETREE_CORE_WIRE_RUN_OPTIONS_H_
