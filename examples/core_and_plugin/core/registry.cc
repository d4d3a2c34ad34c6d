#include "core/registry.h"

#include <map>
#include <string>

namespace {

std::map<std::string, double> units = {{"m", 1}, {"km", 1000}};

}  // namespace

void DefineUnit(const char* name, double metres) { units[name] = metres; }

double MetresIn(const char* name) {
  const auto found = units.find(name);
  return found == units.end() ? 0 : found->second;
}
