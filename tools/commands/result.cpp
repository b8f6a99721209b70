#include "tools/commands/result.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "support/error.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {

void PrintResult(const Arguments& arguments, const Json& result, const std::string& text) {
  Json versioned{{"version", 1}};
  versioned.update(result);
  fmt::print("{}", arguments.json ? DumpJson(versioned) : text);
  if (std::fflush(stdout) != 0) Fail("cannot write the result: {}", std::strerror(errno));
}

Json DeclinedLayers(const Session& session) {
  return session.report().is_null() ? Json::array() : session.report()["declined"];
}

std::string DescribeDeclined(const Json& declined) {
  std::string text;
  for (const Json& layer : declined) {
    text +=
        Printable(fmt::format("declined {}: {}", layer.value("type", ""), layer.value("reason", ""))) + "\n";
  }
  return text;
}

Json LaunchesOf(const Json& report) {
  Json launches = Json::array();
  for (size_t subgraph = 0; subgraph < report["subgraphs"].size(); ++subgraph) {
    for (Json launch : report["subgraphs"][subgraph]["run"]) {
      launch["subgraph"] = subgraph;
      launches.push_back(std::move(launch));
    }
  }
  return launches;
}

std::string DescribeLayers(const Json& launch, size_t width) {
  const std::vector<std::string> layers = launch["layers"];
  std::string text;
  for (size_t i = 0; i < layers.size(); ++i) {
    if (i > 0 && text.size() + layers[i].size() > width)
      return fmt::format("{} + {} more", text, layers.size() - i);
    text += (i > 0 ? " + " : "") + layers[i];
  }
  return text;
}

}  // namespace clfuse::tools
