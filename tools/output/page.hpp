#pragma once

#include <string>

#include "tools/json.hpp"

namespace clfuse::tools {

// One HTML page, without scripts or links to other files, from the result of `explain` and the plugin's
// report.
std::string ExplanationPage(const Json& explanation, const Json& report, const std::string& summary);

}  // namespace clfuse::tools
