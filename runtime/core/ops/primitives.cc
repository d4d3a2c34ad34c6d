#include "runtime/core/ops/primitives.h"

#include <string>
#include <unordered_map>

namespace axletree {
namespace {

using Table = std::unordered_map<std::string_view, const OpDef*>;

// Never freed, since other threads may still be running ops while the process exits.
const Table& MakeTable() {
  static auto& ops = *new OpDefs;
  for (auto add :
       {AddArithmeticOps, AddComparisonOps, AddComplexOps, AddControlFlowOps, AddFactorizationOps,
        AddIndexingOps, AddLinalgOps, AddManipulationOps, AddMathsOps, AddNeuralOps, AddQueueOps,
        AddReductionOps, AddScanOps, AddSearchOps, AddSourceOps, AddVariableOps, AddWindowOps}) {
    add(ops);
  }
  auto& table = *new Table;
  for (const OpDef& def : ops) table.emplace(def.name, &def);
  return table;
}

}  // namespace

OpDefRef FindPrimitive(std::string_view name) {
  static const Table& table = MakeTable();
  const auto found = table.find(name);
  // Primitives live for ever, so they get a pointer that counts nothing.
  return found == table.end() ? nullptr : OpDefRef(OpDefRef(), found->second);
}

}  // namespace axletree
