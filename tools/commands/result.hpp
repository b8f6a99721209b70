#pragma once

#include <string>
#include <vector>

#include "tools/commands/commands.hpp"
#include "tools/json.hpp"
#include "tools/session.hpp"

namespace clfuse::tools {

// Prints `result` with the format's version under --json, and `text` otherwise.
void PrintResult(const Arguments& arguments, const Json& result, const std::string& text);

// The layers that the plugin left to the next backend, and a line of text for each.
Json DeclinedLayers(const Session& session);
std::string DescribeDeclined(const Json& declined);

// The launches of one inference in a report, over all subgraphs.
Json LaunchesOf(const Json& report);

// The layers of a launch, shortened to about `width` characters.
std::string DescribeLayers(const Json& launch, size_t width);

}  // namespace clfuse::tools
