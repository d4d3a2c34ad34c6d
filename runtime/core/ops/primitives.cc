#include "runtime/core/ops/primitives.h"

#include <string>
#include <unordered_map>

namespace axletree {
namespace {

using Table = std::unordered_map<std::string_view, const OpDef*>;

// Never freed, since other threads may still be running ops while the process exits.
const Table& MakeTable() {
  auto& table = *new Table;
  for (auto family : {ElementwiseOps, LinalgOps, ManipulationOps, ReductionOps}) {
    for (OpDef& def : family()) {
      const auto* kept = new OpDef(std::move(def));
      table.emplace(kept->name, kept);
    }
  }
  return table;
}

}  // namespace

const OpDef* FindPrimitive(std::string_view name) {
  static const Table& table = MakeTable();
  const auto found = table.find(name);
  return found == table.end() ? nullptr : found->second;
}

}  // namespace axletree
