#pragma once

#include <string>
#include <vector>

#include "tools/data/tensor.hpp"
#include "tools/json.hpp"

namespace clfuse::tools {

// One HTML page, without scripts or links to other files, from the result of `explain` and the plugin's
// report.
std::string ExplanationPage(const std::string& model, const std::vector<Tensor>& inputs,
                            const Json& explanation, const Json& report, const std::string& summary);

}  // namespace clfuse::tools
