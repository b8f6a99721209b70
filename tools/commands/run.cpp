#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/error.hpp"
#include "support/text.hpp"
#include "tools/commands/result.hpp"
#include "tools/data/npy.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

std::vector<std::string> ReadLabels(const std::string& path) {
  const std::string text = ReadFile(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    Fail("{} is UTF-16; save it as UTF-8", path);
  std::vector<std::string> labels;
  for (const std::string_view line : Split(WithoutByteOrderMark(text), '\n')) labels.emplace_back(Trim(line));
  while (!labels.empty() && labels.back().empty()) labels.pop_back();
  return labels;
}

// Labels name the places along the last axis that is longer than 1.
size_t CountClasses(const Tensor& output) {
  const std::vector<size_t> shape = ShapeOf(output.info);
  const auto axis = std::find_if(shape.rbegin(), shape.rend(), [](size_t extent) { return extent > 1; });
  return axis == shape.rend() ? 1 : *axis;
}

Json LargestValues(const Tensor& output, size_t count, const std::vector<std::string>& labels) {
  const std::vector<double> values = RealValues(output);
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  count = std::min(count, order.size());
  // A NaN comes first: nobody wants it hidden.
  const auto rank = [&](size_t i) { return std::pair(std::isnan(values[i]) ? -HUGE_VAL : -values[i], i); };
  std::partial_sort(order.begin(), order.begin() + count, order.end(),
                    [&](size_t a, size_t b) { return rank(a) < rank(b); });

  Json top = Json::array();
  for (const size_t index : std::span(order).first(count)) {
    top.push_back({{"index", index}, {"value", values[index]}});
    if (labels.size() == CountClasses(output)) top.back()["label"] = labels[index % labels.size()];
  }
  return top;
}

std::string DescribeLargest(const Json& top) {
  std::string text;
  for (const Json& entry : top) {
    const std::string label = entry.contains("label") ? "  " + Printable(entry.value("label", "")) : "";
    text += fmt::format("{:>10}  {:>12.6g}{}\n", entry["index"].get<size_t>(), entry["value"].get<double>(),
                        label);
  }
  return text;
}

}  // namespace

int Run(const Arguments& arguments) {
  const Model model(arguments.models.front(), arguments.model);
  std::vector<std::string> labels;
  if (!arguments.labels.empty()) {
    labels = ReadLabels(arguments.labels);
    if (std::ranges::none_of(model.outputs(),
                             [&](const Tensor& output) { return CountClasses(output) == labels.size(); })) {
      Fail("{} has {} labels, but output '{}' has {} classes", arguments.labels, labels.size(),
           model.outputs().front().name, CountClasses(model.outputs().front()));
    }
  }
  Session session(model, ReadInputs(model.inputs(), arguments.inputs, arguments.target), arguments.target);
  const double run_ms = session.Run();

  Json result{{"model", model.name()}, {"device", session.Device()},          {"load_ms", session.load_ms()},
              {"run_ms", run_ms},      {"declined", DeclinedLayers(session)}, {"outputs", Json::array()}};
  std::string text = fmt::format("{}: loaded in {} ms, ran in {} ms{}\n", Printable(session.Device()),
                                 FormatNumber(session.load_ms()), FormatNumber(run_ms),
                                 arguments.inputs.files.empty() ? " on seeded noise" : "") +
                     DescribeDeclined(result["declined"]);
  for (const Tensor& output : session.outputs()) {
    Json entry{{"name", output.name},
               {"type", armnn::GetDataTypeName(output.info.GetDataType())},
               {"shape", ShapeOf(output.info)},
               {"top", LargestValues(output, arguments.top, labels)}};
    std::string heading = fmt::format("{} ({})", output.name, Describe(output.info));
    if (!arguments.output_folder.empty()) {
      const auto path = std::filesystem::path(arguments.output_folder) /
                        fmt::format("output_{}.npy", result["outputs"].size());
      WriteFile(path, EncodeNpy(output));
      entry["file"] = path.string();
      heading += ", written to " + path.string();
    }
    text += Printable(heading) + "\n" + DescribeLargest(entry["top"]);
    result["outputs"].push_back(std::move(entry));
  }
  PrintResult(arguments, result, text);
  return 0;
}

}  // namespace clfuse::tools
