#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "tools/commands/judge.hpp"
#include "tools/commands/result.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

Limits LimitsFor(const Model& model, const Arguments& arguments) {
  Limits limits{arguments.tolerance.value_or(FloatTolerance(model, arguments.target)), arguments.steps};
  if (!arguments.tolerance && !limits.steps) limits.steps = model.host().steps;
  limits.wide_steps = arguments.steps.value_or(model.host().wide_steps);
  return limits;
}

// Runs a model on the target, and judges its outputs.
class Checker {
 public:
  Checker(Model& model, const Arguments& arguments)
      : model_(model),
        arguments_(arguments),
        limits_(LimitsFor(model, arguments)),
        inputs_(ReadInputs(model.outline().inputs, arguments.inputs)),
        judges_steps_(limits_.steps && !QuantizedTensors(model.outline()).empty()) {}

  Finding Check() {
    RunOnTarget();
    const bool matches = arguments_.expected.empty() ? CompareWithCpu() : CompareWithFiles();
    result_["matches"] = matches;
    Table table({"Output", "Tensor", ">Relative error", ">Largest difference", ""});
    result_["outputs"] = Json::array();
    for (const auto& [output, distance, is_right] : rows_) {
      result_["outputs"].push_back({{"name", output->name},
                                    {"relative_error", distance.relative},
                                    {"largest_difference", distance.largest},
                                    {"matches", is_right}});
      table.Add({output->name, Describe(*output), fmt::format("{:.2g}", distance.relative),
                 fmt::format("{:.3g}", distance.largest), is_right ? "ok" : "WRONG"});
    }
    std::string text = DescribeDeclined(result_["declined"]) + table.Text() + Printable(verdict_) + "\n";
    for (const std::string& misreading : model_.outline().misreadings)
      text += fmt::format("WARNING: {}, for {} too\n", misreading, model_.host().cpu);
    return {result_, text, matches ? 0 : 1};
  }

 private:
  struct Row {
    const Tensor* output;
    Distance distance;
    bool is_right;
  };

  void RunOnTarget() {
    Session session(model_, inputs_, arguments_.target);
    session.FinishCompiling();
    result_ = {
        {"tolerance", limits_.tolerance},      {"steps", judges_steps_ ? Json(*limits_.steps) : Json()},
        {"device", session.Device()},          {"inputs", DescribeInputs(inputs_)},
        {"declined", DeclinedLayers(session)}, {"layer_by_layer", false},
        {"first_divergence", nullptr}};
    if (!result_["declined"].empty() && session.report()["launches"] == 0)
      Fail("there is nothing to check: every layer was declined. `clfuse explain` gives the reasons");
    outputs_ = session.Outputs();
  }

  void AddRow(const Tensor& output, const Tensor& reference, const Limits& limits) {
    const Distance distance = Compare(output, reference);
    rows_.push_back({&output, distance, limits.Allow(distance, output)});
  }

  bool AllAreRight() const { return std::ranges::all_of(rows_, &Row::is_right); }

  std::string Agreement(std::string_view reference) const {
    const auto quantized =
        std::ranges::find_if(outputs_, [](const Tensor& output) { return output.type.is_quantized; });
    const bool has_steps = limits_.steps && quantized != outputs_.end();
    return fmt::format(
        "{} matches {} within {}", result_.value("device", ""), reference,
        has_steps ? Steps(limits_.StepsFor(*quantized)) : fmt::format("{:g}", limits_.tolerance));
  }

  static std::string Steps(double count) { return fmt::format("{:g} step{}", count, count == 1 ? "" : "s"); }

  bool CompareWithFiles() {
    const std::vector<std::optional<Tensor>> expected = ReadExpected(outputs_, arguments_.expected);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (expected[i]) AddRow(outputs_[i], *expected[i], limits_);
    }
    verdict_ = AllAreRight() ? Agreement("the expected outputs")
                             : fmt::format(
                                   "MISMATCH with the expected outputs. Without --expected, check compares "
                                   "with {}, and finds the layer at fault",
                                   model_.host().cpu);
    return AllAreRight();
  }

  bool CompareWithCpu() {
    std::vector<Tensor> references;
    try {
      references = OutputsOn(model_, inputs_, arguments_.target.Reference());
    } catch (const Error& error) {
      Fail("there is nothing to compare with, unless --expected names it: {}", error.what());
    }
    // A float output may be a quantized tensor in disguise, with many steps inside the tolerance for halves.
    Limits at_first = limits_;
    if (judges_steps_ && !arguments_.tolerance) at_first.tolerance = kFloat32Tolerance;
    for (size_t i = 0; i < outputs_.size(); ++i) AddRow(outputs_[i], references[i], at_first);
    verdict_ = Agreement(model_.host().cpu);
    if (AllAreRight()) return true;
    try {
      const Judge judge(model_, inputs_, arguments_.target, limits_);
      if (judges_steps_) return CompareEachLayer(judge, references);
      Blame(judge.Bisect());
    } catch (const Error& error) {
      verdict_ = fmt::format("MISMATCH, and its layer cannot be found: {}", error.what());
    }
    return false;
  }

  bool CompareEachLayer(const Judge& judge, const std::vector<Tensor>& references) {
    result_["layer_by_layer"] = true;
    const Judge::LayerByLayer layers = judge.CompareEachLayer();
    // The layers are right where each result is stored. Fused, they must give that again, or at least no
    // worse.
    for (size_t i = 0; i < rows_.size() && !layers.first_wrong; ++i) {
      rows_[i].is_right |=
          limits_.Allow(Compare(outputs_[i], layers.outputs[i]), outputs_[i]) ||
          rows_[i].distance.relative <= 2 * Compare(layers.outputs[i], references[i]).relative;
    }
    if (!AllAreRight()) {
      Blame(layers.first_wrong);
      return false;
    }
    verdict_ = fmt::format("{} matches {} layer by layer: on the same inputs, none is more than {} off",
                           result_.value("device", ""), model_.host().cpu, Steps(layers.most_steps));
    return true;
  }

  void Blame(const std::optional<Divergence>& divergence) {
    verdict_ = "MISMATCH, which vanishes when inner tensors are made outputs";
    if (!divergence) return;
    const ModelLayer& layer = model_.outline().layers[divergence->layer];
    const auto [relative, largest] = divergence->distance;
    result_["first_divergence"] = {{"name", layer.name},
                                   {"type", layer.type},
                                   {"position", divergence->layer},
                                   {"relative_error", relative},
                                   {"largest_difference", largest}};
    verdict_ =
        fmt::format("MISMATCH: the first layer that diverges is '{}' ({}), with {}", layer.name, layer.type,
                    divergence->is_in_steps ? "an error of " + Steps(largest)
                                            : fmt::format("a relative error of {:.2g}", relative));
  }

  Model& model_;
  const Arguments& arguments_;
  const Limits limits_;
  const std::vector<Tensor> inputs_;
  const bool judges_steps_;
  std::vector<Tensor> outputs_;
  std::vector<Row> rows_;
  Json result_;
  std::string verdict_;
};

Finding CheckModel(Model& model, const Arguments& arguments) { return Checker(model, arguments).Check(); }

}  // namespace

int Check(const Arguments& arguments) { return ForEachModel(arguments, CheckModel); }

}  // namespace clfuse::tools
