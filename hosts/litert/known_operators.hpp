#pragma once

#include <string>
#include <vector>

namespace clfuse::litert {

// The operators that have a rule, for the manual. A custom one starts with "custom ".
std::vector<std::string> KnownOperators();

}  // namespace clfuse::litert
