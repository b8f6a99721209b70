#include <fmt/core.h>

#include <map>
#include <set>

#include "support/error.hpp"
#include "tools/commands/result.hpp"
#include "tools/output/page.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

// Gives each launch, as "after", the earlier launches that hold the producers of its layers.
void LinkLaunches(const std::vector<ModelLayer>& layers, Json& launches) {
  std::map<std::string, std::set<size_t>> holders;
  for (size_t i = 0; i < launches.size(); ++i) {
    for (const Json& name : launches[i]["layers"]) holders[name].insert(i);
  }
  // The launches that yield a layer's value. A layer that is in none passes on those of its inputs.
  std::vector<std::set<size_t>> sources;
  std::vector<std::set<size_t>> after(launches.size());
  for (const ModelLayer& layer : layers) {
    const auto inputs_of = [&](size_t launch) {
      std::set<size_t> found;
      for (const InnerTensor& read : layer.reads) {
        const std::set<size_t>& producers = sources[read.layer];
        if (!producers.contains(launch)) found.insert(producers.begin(), producers.lower_bound(launch));
      }
      return found;
    };
    const std::set<size_t>& own = holders[layer.name];
    for (const size_t launch : own) after[launch].merge(inputs_of(launch));
    sources.push_back(own.empty() ? inputs_of(SIZE_MAX) : own);
  }
  for (size_t i = 0; i < launches.size(); ++i) launches[i]["after"] = after[i];
}

void DumpSources(const Json& report, const std::filesystem::path& folder) {
  for (const Json& subgraph : report["subgraphs"]) {
    for (const auto& [name, source] : subgraph["kernels"].items()) {
      WriteFile(folder / (name + ".cl"),
                fmt::format("// Build options: {}\n{}\n{}", subgraph.value("build_options", ""),
                            subgraph.value("prelude", ""), source.get<std::string>()));
    }
  }
}

Finding ExplainModel(Model& model, const Arguments& arguments) {
  if (!model.RunsOnClfuse(arguments.target)) Fail("only the clfuse plugin can explain itself");
  const std::vector<ModelLayer>& layers = model.outline().layers;
  const std::vector<Tensor> inputs = ReadInputs(model.outline().inputs, arguments.inputs);
  Session session(model, inputs, arguments.target);
  session.FinishCompiling();
  const Json& report = session.report();

  Json result{{"device", session.Device()}, {"layers", layers.size()}, {"inputs", DescribeInputs(inputs)}};
  for (const char* field :
       {"launches", "arena_bytes", "arena_lower_bound_bytes", "weight_bytes", "declined"}) {
    result[field] = report[field];
  }
  result["kernels"] = LaunchesOf(report);
  LinkLaunches(layers, result["kernels"]);

  Table table({">#", "Kernel", ">Groups", "Schedule", "Result", "Layers"});
  for (size_t i = 0; i < result["kernels"].size(); ++i) {
    const Json& launch = result["kernels"][i];
    table.Add({std::to_string(i), launch["kernel"],
               launch["groups"].dump() + "x" + launch["group_size"].dump(), launch["schedule"],
               DescribeResults(launch), DescribeLayers(launch, SIZE_MAX)});
  }
  const std::string summary =
      fmt::format("{} layers in {} launches on {}. Weights {}, arena {} (lower bound {}).", layers.size(),
                  result["kernels"].size(), session.Device(), FormatBytes(report["weight_bytes"]),
                  FormatBytes(report["arena_bytes"]), FormatBytes(report["arena_lower_bound_bytes"]));

  if (!arguments.source_folder.empty()) DumpSources(report, arguments.source_folder);
  if (!arguments.html.empty())
    WriteFile(arguments.html, ExplanationPage(model.name(), inputs, result, report, summary));
  return {result, table.Text() + DescribeDeclined(report["declined"]) + Printable(summary) + "\n"};
}

}  // namespace

int Explain(const Arguments& arguments) { return ForEachModel(arguments, ExplainModel); }

}  // namespace clfuse::tools
