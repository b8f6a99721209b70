#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/error.hpp"
#include "tools/commands/labels.hpp"
#include "tools/commands/result.hpp"
#include "tools/data/npy.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

std::string LabelSuffix(const Json& entry) {
  return entry.contains("label") ? "  " + Printable(entry.value("label", "")) : "";
}

std::string DescribeLargest(const Json& top) {
  std::string text;
  for (const Json& entry : top) {
    text += fmt::format("{:>10}  {:>12.6g}{}\n", entry["index"].get<size_t>(), entry["value"].get<double>(),
                        LabelSuffix(entry));
  }
  return text;
}

std::string DescribeDetections(const Json& detections) {
  std::string text = "Detections: class, score and box\n";
  for (const Json& entry : detections) {
    text += fmt::format("{:>10}  {:>12.6g}  {:.4g}{}\n", entry["class"].get<int64_t>(),
                        entry["score"].get<double>(), fmt::join(entry["box"].get<std::vector<double>>(), " "),
                        LabelSuffix(entry));
  }
  return text;
}

void RequireClasses(const std::vector<Tensor>& outputs, const Labels& labels, const std::string& path) {
  if (labels.empty() ||
      std::ranges::any_of(outputs, [&](const Tensor& output) { return HasClasses(output, labels); }))
    return;
  const Shape& shape = outputs.front().shape;
  const auto axis = std::find_if(shape.rbegin(), shape.rend(), [](size_t extent) { return extent > 1; });
  Fail("{} has {} labels, but output '{}' has {} classes", path, labels.size(), outputs.front().name,
       axis == shape.rend() ? 1 : *axis);
}

Finding RunModel(Model& model, const Arguments& arguments) {
  const Labels labels = arguments.labels.empty() ? Labels() : ReadLabels(arguments.labels);
  const std::vector<Tensor> inputs = ReadInputs(model.outline().inputs, arguments.inputs);
  Session session(model, inputs, arguments.target);
  const double run_ms = session.Run();
  const std::vector<Tensor> outputs = session.Outputs();
  const Json detections = Detections(outputs, arguments.top, labels);
  if (detections.is_null()) RequireClasses(outputs, labels, arguments.labels);

  Json result{{"device", session.Device()},          {"inputs", DescribeInputs(inputs)},
              {"load_ms", session.load_ms()},        {"run_ms", run_ms},
              {"declined", DeclinedLayers(session)}, {"outputs", Json::array()}};
  std::string text = fmt::format("{}, in {}: loaded in {} ms, ran in {} ms{}\n", Printable(session.Device()),
                                 model.host().title, FormatNumber(session.load_ms()), FormatNumber(run_ms),
                                 arguments.inputs.files.empty() ? " on seeded noise" : "") +
                     DescribeDeclined(result["declined"]);
  for (const Tensor& output : outputs) {
    Json entry{{"name", output.name},
               {"type", output.type.name},
               {"shape", output.shape},
               {"top", LargestValues(output, arguments.top, detections.is_null() ? labels : Labels())}};
    std::string heading = fmt::format("{} ({})", output.name, Describe(output));
    if (!arguments.output_folder.empty()) {
      const auto path = std::filesystem::path(arguments.output_folder) /
                        fmt::format("output_{}.npy", result["outputs"].size());
      WriteFile(path, EncodeNpy(output));
      entry["file"] = path.string();
      heading += ", written to " + path.string();
    }
    text += Printable(heading) + "\n" + (detections.is_null() ? DescribeLargest(entry["top"]) : "");
    result["outputs"].push_back(std::move(entry));
  }
  if (detections.is_null()) return {result, text};
  result["detections"] = detections;
  return {result, text + DescribeDetections(detections)};
}

}  // namespace

int Run(const Arguments& arguments) { return ForEachModel(arguments, RunModel); }

}  // namespace clfuse::tools
