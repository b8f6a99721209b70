#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/error.hpp"
#include "tools/commands/result.hpp"
#include "tools/output/progress.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

// An output of the layer at that place in Model::layers().
struct InnerTensor {
  size_t layer;
  unsigned slot;

  auto operator<=>(const InnerTensor&) const = default;
};

// Finds the layer at which a model first leaves CpuRef. Making every tensor an output would undo the fusion
// that may be at fault, so it bisects the order of the layers and exposes only the tensors that are alive at
// one point.
class DivergenceSearch {
 public:
  DivergenceSearch(const Arguments& arguments, const Model& model, const std::vector<Tensor>& inputs,
                   double tolerance)
      : arguments_(arguments), inputs_(inputs), tolerance_(tolerance), layers_(model.layers()) {
    std::map<const armnn::IConnectableLayer*, size_t> place;
    for (size_t i = 0; i < layers_.size(); ++i) place[layers_[i]] = i;
    for (size_t i = 0; i < layers_.size(); ++i) {
      for (unsigned slot = 0; slot < layers_[i]->GetNumOutputSlots(); ++slot) {
        const armnn::IOutputSlot& output = layers_[i]->GetOutputSlot(slot);
        for (unsigned use = 0; use < output.GetNumConnections(); ++use) {
          const armnn::IConnectableLayer& reader = output.GetConnection(use)->GetOwningIConnectableLayer();
          if (reader.GetType() == armnn::LayerType::Output) place[&reader] = layers_.size();
          if (place.contains(&reader))
            last_read_[{i, slot}] = std::max(last_read_[{i, slot}], place[&reader]);
        }
      }
    }
    std::vector<InnerTensor> all;
    for (const auto& entry : last_read_) all.push_back(entry.first);
    reference_ = Expose(all, arguments.target.Reference());
  }

  // Null if the fault vanishes once tensors are exposed.
  Json Find() const {
    Json found;
    for (size_t low = 0, high = layers_.size(); low < high;) {
      const size_t middle = (low + high) / 2;
      if (Json wrong = FirstWrongAfter(middle); wrong.is_null()) {
        low = middle + 1;
      } else {
        high = wrong["position"];
        found = std::move(wrong);
      }
    }
    return found;
  }

 private:
  std::map<InnerTensor, Tensor> Expose(const std::vector<InnerTensor>& tensors, const Target& target) const {
    Model model(arguments_.models.front(), arguments_.model);
    const size_t own_outputs = model.outputs().size();
    for (const auto& [layer, slot] : tensors) model.AddOutput(model.layers()[layer]->GetOutputSlot(slot));
    Session session(model, inputs_, target);
    const Progress progress("Looking for the first layer that diverges");
    session.Run();
    std::map<InnerTensor, Tensor> values;
    for (size_t i = 0; i < tensors.size(); ++i) values[tensors[i]] = session.outputs()[own_outputs + i];
    return values;
  }

  Json FirstWrongAfter(size_t layer) const {
    std::vector<InnerTensor> alive;
    for (const auto& [tensor, last_read] : last_read_) {
      if (tensor.layer <= layer && last_read > layer) alive.push_back(tensor);
    }
    for (const auto& [tensor, values] : Expose(alive, arguments_.target)) {
      const double error = Compare(values, reference_.at(tensor)).relative;
      if (error <= tolerance_) continue;
      return {{"name", values.name},
              {"type", armnn::GetLayerTypeAsCString(layers_[tensor.layer]->GetType())},
              {"position", tensor.layer},
              {"relative_error", error}};
    }
    return {};
  }

  const Arguments& arguments_;
  const std::vector<Tensor>& inputs_;
  double tolerance_;
  const std::vector<const armnn::IConnectableLayer*>& layers_;
  std::map<InnerTensor, size_t> last_read_;
  std::map<InnerTensor, Tensor> reference_;
};

std::string DescribeDivergence(const Json& layer) {
  if (layer.is_null()) return "MISMATCH, which vanishes when inner tensors are made outputs\n";
  return fmt::format(
      "MISMATCH: the first layer that diverges is '{}' ({}), with a relative error of {:.2g}\n",
      Printable(layer.value("name", "")), layer.value("type", ""), layer.value("relative_error", 0.0));
}

}  // namespace

int Check(const Arguments& arguments) {
  const Model model(arguments.models.front(), arguments.model);
  const std::vector<Tensor> inputs = ReadInputs(model.inputs(), arguments.inputs);
  const double tolerance = arguments.tolerance.value_or(DefaultTolerance(model, arguments.target));

  Json result{{"model", model.name()}, {"tolerance", tolerance}};
  std::vector<Tensor> outputs;
  {
    Session session(model, inputs, arguments.target);
    result["device"] = session.Device();
    result["declined"] = DeclinedLayers(session);
    if (!result["declined"].empty() && session.report()["launches"] == 0) {
      Fail("there is nothing to check: every layer was declined. `clfuse explain` gives the reasons");
    }
    session.Run();
    outputs = session.outputs();
  }
  const std::vector<Tensor> reference = ReferenceOutputs(model, inputs, arguments.target);

  bool all_match = true;
  Table table({"Output", "Tensor", ">Relative error", ">Largest difference", ""});
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Distance distance = Compare(outputs[i], reference[i]);
    const bool matches = distance.relative <= tolerance;
    all_match = all_match && matches;
    result["outputs"].push_back({{"name", outputs[i].name},
                                 {"relative_error", distance.relative},
                                 {"largest_difference", distance.largest},
                                 {"matches", matches}});
    table.Add({outputs[i].name, Describe(outputs[i].info), fmt::format("{:.2g}", distance.relative),
               fmt::format("{:.3g}", distance.largest), matches ? "ok" : "WRONG"});
  }
  result["matches"] = all_match;
  result["first_divergence"] =
      all_match ? Json() : DivergenceSearch(arguments, model, inputs, tolerance).Find();

  const std::string verdict = all_match ? fmt::format("{} matches CpuRef within {:g}\n",
                                                      Printable(result.value("device", "")), tolerance)
                                        : DescribeDivergence(result["first_divergence"]);
  PrintResult(arguments, result, DescribeDeclined(result["declined"]) + table.Text() + verdict);
  return all_match ? 0 : 1;
}

}  // namespace clfuse::tools
