#pragma once

#include <string>

#include "tools/json.hpp"

namespace clfuse::tools {

// The launches of a report that has kernel times, each with its GFLOP/s and GB/s.
Json KernelProfile(const Json& report);
std::string DescribeProfile(const Json& kernels);

// The last inference of each benchmark row that has "kernels", in the Trace Event format.
Json PerfettoTrace(const Json& rows);

}  // namespace clfuse::tools
