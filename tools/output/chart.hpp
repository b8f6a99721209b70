#pragma once

#include <string>
#include <vector>

namespace clfuse::tools {

struct Bar {
  std::string model;
  std::string backend;
  double milliseconds = 0;
};

// An SVG picture of bars that come in groups of `group_size`, one group for each model. Each group has its
// own scale, since models differ far more than backends do.
std::string BarChart(const std::string& title, const std::vector<Bar>& bars, size_t group_size);

}  // namespace clfuse::tools
