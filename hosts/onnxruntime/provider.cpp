#include "hosts/onnxruntime/provider.hpp"

#include <algorithm>

#include "hosts/onnxruntime/fused_node.hpp"
#include "hosts/onnxruntime/grouping.hpp"
#include "hosts/onnxruntime/reader.hpp"
#include "session/large_stack.hpp"

namespace clfuse::ort {
namespace {

bool IsLoop(const std::string& type) { return type == "Loop" || type == "Scan"; }
bool IsControlFlow(const std::string& type) { return type == "If" || IsLoop(type); }

// Tells the graphs of a model apart, whose own names may all be the same.
std::string NameOf(const Network& network) {
  std::string name;
  for (const size_t tensor : network.outputs) name += network.tensors[tensor].name + '\n';
  return name;
}

}  // namespace

Provider::Provider(Settings settings, const OrtLogger* logger)
    : OrtEp{}, settings_(std::move(settings)), logger_(logger) {
  SetLogLevel(settings_.options.log_level);
  device_ = Device::Open(settings_.options);

  ort_version_supported = kApiVersion;
  GetName = [](const OrtEp*) noexcept { return kProviderName; };
  GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* claims) noexcept {
    return Guarded([&] { static_cast<Provider*>(self)->Claim(graph, claims); });
  };
  Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** fused_nodes, size_t count,
               OrtNodeComputeInfo** compiled, OrtNode** /*context_nodes*/) noexcept {
    return Guarded([&] { static_cast<Provider*>(self)->CompileAll({graphs, count}, fused_nodes, compiled); });
  };
  CreateAllocator = [](OrtEp* self, const OrtMemoryInfo*, OrtAllocator** allocator) noexcept {
    return Guarded([&] { *allocator = NewAllocator(static_cast<Provider*>(self)->pool_slot_); });
  };
  ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** compiled, size_t count) noexcept {
    for (OrtNodeComputeInfo* node : std::span(compiled, count)) delete static_cast<FusedNode*>(node);
  };
}

void Provider::Claim(const OrtGraph* graph, OrtEpGraphSupportInfo* claims) {
  // The bodies of other operators are expanded later, which fails once they hold a fused node.
  const std::string enclosing = EnclosingOperator(graph);
  if (!enclosing.empty() && !IsControlFlow(enclosing)) return;

  const Network network = ReadNetwork(graph);
  if (enclosing.empty()) {
    for (const size_t tensor : network.inputs) model_inputs_.insert(network.tensors[tensor].name);
  }
  Grouping grouping;
  RunOnLargeStack([&] {
    grouping = GroupNodes(network, device_->Info(),
                          {.in_loop = IsLoop(enclosing), .cpu_fallback = settings_.cpu_fallback});
  });

  const std::vector<const OrtNode*> nodes = NodesOf(graph);
  const OrtNodeFusionOptions fusion = {.ort_version_supported = kApiVersion,
                                       .drop_constant_initializers = true};
  for (const std::vector<size_t>& group : grouping.groups) {
    const std::vector<const OrtNode*> members = ops::Reordered(nodes, group);
    Check(EpApi().EpGraphSupportInfo_AddNodesToFuse(claims, members.data(), members.size(), &fusion));
  }
  RecordDeclined(NameOf(network), std::move(grouping.declined));
}

void Provider::RecordDeclined(const std::string& graph_name, std::vector<DeclinedLayer> declined) {
  for (const DeclinedLayer& node : declined) {
    const std::string line = fmt::format("declined {}: {}", node.type, node.reason);
    if (!logged_.insert(line).second) continue;
    Log(LogLevel::kInfo, "{}", line);
    Check(Api().Logger_LogMessage(logger_, ORT_LOGGING_LEVEL_INFO, line.c_str(), "clfuse", 0, kProviderName));
  }
  declined_[graph_name] = std::move(declined);
  SaveReport();
}

void Provider::CompileAll(std::span<const OrtGraph*> graphs, const OrtNode** fused_nodes,
                          OrtNodeComputeInfo** compiled) {
  if (!model_) {
    model_ = std::make_shared<Model>(device_, settings_.options);
    *pool_slot_ = pool_ = std::make_shared<BufferPool>(model_);
  }
  std::vector<std::unique_ptr<FusedNode>> nodes;
  for (size_t i = 0; i < graphs.size(); ++i) {
    Network network = ReadNetwork(graphs[i], fused_nodes[i]);
    const bool nested = !EnclosingOperator(graphs[i]).empty();
    const bool inputs_are_checked = !nested && std::ranges::all_of(network.inputs, [&](size_t tensor) {
      return model_inputs_.contains(network.tensors[tensor].name);
    });
    nodes.push_back(std::make_unique<FusedNode>(pool_, std::move(network), inputs_are_checked));
  }
  SaveReport();
  for (size_t i = 0; i < nodes.size(); ++i) compiled[i] = nodes[i].release();
}

void Provider::SaveReport() {
  std::vector<DeclinedLayer> all;
  for (const auto& [graph, declined] : declined_) all.insert(all.end(), declined.begin(), declined.end());
  if (!model_) return ReportNothingTaken({device_}, settings_.options, std::move(all));
  model_->SetDeclined(std::move(all));
  model_->Save();
}

}  // namespace clfuse::ort
