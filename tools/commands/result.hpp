#pragma once

#include <string>
#include <vector>

#include "tools/commands/commands.hpp"
#include "tools/hosts/session.hpp"
#include "tools/json.hpp"

namespace clfuse::tools {

// Prints `result` with the format's version under --json, and `text` otherwise.
void PrintResult(const Arguments& arguments, const Json& result, const std::string& text);

// What a command has to say of one model.
struct Finding {
  Json fields;
  std::string text;
  int status = 0;
};

// Prints what `command` finds of the model that the arguments name, or of each model of a bundle, and returns
// the exit status.
int ForEachModel(const Arguments& arguments, Finding (*command)(Model&, const Arguments&));

// The name, type and shape of each.
Json DescribeInputs(const std::vector<Tensor>& inputs);

// The layers that the plugin left to the next backend, and a line of text for each.
Json DeclinedLayers(const Session& session);
std::string DescribeDeclined(const Json& declined);

// The launches of one inference in a report, over all subgraphs.
Json LaunchesOf(const Json& report);

// The shapes that a launch stores, as "1x56x56x24, 1x24".
std::string DescribeResults(const Json& launch);

// The layers of a launch, shortened to about `width` characters.
std::string DescribeLayers(const Json& launch, size_t width);

}  // namespace clfuse::tools
