#pragma once

#include <string>
#include <vector>

namespace clfuse::tools {

struct Bar {
  std::string model;
  std::string backend;
  double milliseconds = 0;
};

// An SVG picture of bars, in which those of one model follow each other as a group. Each group has its
// own scale, since models differ far more than backends do.
std::string BarChart(const std::string& title, const std::vector<Bar>& bars);

}  // namespace clfuse::tools
