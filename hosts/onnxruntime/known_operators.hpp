#pragma once

#include <string>
#include <vector>

namespace clfuse::ort {

// The operators that have a rule, for the manual. Those of another domain start with it, as in
// "com.microsoft.Attention".
std::vector<std::string> KnownOperators();

}  // namespace clfuse::ort
