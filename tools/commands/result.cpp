#include "tools/commands/result.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "support/error.hpp"
#include "support/text.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {

void PrintResult(const Arguments& arguments, const Json& result, const std::string& text) {
  Json versioned{{"version", 1}};
  versioned.update(result);
  fmt::print("{}", arguments.json ? DumpJson(versioned) : text);
  if (std::fflush(stdout) != 0) Fail("cannot write the result: {}", std::strerror(errno));
}

int ForEachModel(const Arguments& arguments, Finding (*command)(Model&, const Arguments&)) {
  const std::vector<Source> sources = FindModels(arguments.models.front());
  const bool has_files = !arguments.output_folder.empty() || !arguments.html.empty() ||
                         !arguments.labels.empty() || !arguments.expected.empty();
  if (sources.size() > 1 && has_files) {
    Fail("these options are for one model, and the bundle has {}. Name one, such as {}", sources.size(),
         sources.front().name);
  }
  Finding all{{{"models", Json::array()}}};
  for (const Source& source : sources) {
    const std::unique_ptr<Model> model = OpenModel(source, arguments.model);
    Json fields{
        {"model", model->name()}, {"host", model->host().name}, {"warnings", model->outline().misreadings}};
    const Finding finding = command(*model, arguments);
    fields.update(finding.fields);
    all.fields["models"].push_back(std::move(fields));
    all.text += sources.size() == 1 ? finding.text : Printable(model->name()) + "\n" + finding.text + "\n";
    all.status = std::max(all.status, finding.status);
  }
  PrintResult(arguments, sources.size() == 1 ? all.fields["models"][0] : all.fields, all.text);
  return all.status;
}

Json DescribeInputs(const std::vector<Tensor>& inputs) {
  Json list = Json::array();
  for (const Tensor& input : inputs)
    list.push_back({{"name", input.name}, {"type", input.type.name}, {"shape", input.shape}});
  return list;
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

std::string DescribeResults(const Json& launch) {
  std::vector<std::string> shapes;
  for (const Json& shape : launch.value("results", Json::array()))
    shapes.push_back(Describe(shape.get<Shape>()));
  return Join(shapes, ", ");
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
