#include "hosts/litert/delegate.hpp"

#include "hosts/litert/host.hpp"
#include "hosts/litert/kernel.hpp"
#include "session/declined_list.hpp"
#include "session/large_stack.hpp"

namespace clfuse::litert {

// What the subgraphs of one interpreter share, so that its signatures have one copy of the weights.
struct Delegate::Load {
  std::optional<Model> model;
  DeclinedList declined;
  std::set<const abi::Context*> subgraphs;
};

Delegate::Delegate(Settings settings, std::string fault)
    : settings_(std::move(settings)), fault_(std::move(fault)) {
  handle_.data = this;
  handle_.prepare = [](abi::Context* context, abi::Delegate* handle) {
    return Guarded(*context, [&] { Of(handle)->Prepare(*context); });
  };
  // With any other flags, the host refuses models that it runs without us. So the shapes are ours to infer.
  handle_.flags = abi::kAllowDynamicTensors;

  if (!fault_.empty()) return;
  if (settings_.wants_gpu) {
    choice_ = ChooseDevice(settings_.options, "The clfuse delegate");
    return;
  }
  choice_.no_device_reason = "the option `backends` names only CPUs";
  SetLogLevel(settings_.options.log_level);
  Warn("The clfuse delegate will take no node: {}", choice_.no_device_reason);
}

std::shared_ptr<Delegate::Load> Delegate::LoadOf(abi::Context& context, bool takes_nodes) {
  // The only thing in a context that stands for its interpreter.
  const void* interpreter = context.get_external_context(&context, abi::kCpuBackendContext);
  const std::lock_guard lock(mutex_);
  std::erase_if(loads_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Load>& known = loads_[interpreter != nullptr ? interpreter : &context];
  std::shared_ptr<Load> load = known.lock();
  // A subgraph that comes again is that of a new interpreter at an old address, or the host has started over.
  if (!load || load->subgraphs.contains(&context)) known = load = std::make_shared<Load>();
  load->subgraphs.insert(&context);
  without_kernels_ = takes_nodes || load->model ? nullptr : load;
  if (takes_nodes && !load->model) load->model.emplace(choice_.device, settings_.options);
  return load;
}

void Delegate::Prepare(abi::Context& context) {
  if (!fault_.empty()) Fail("{}", fault_);
  if (!choice_.device) {
    ReportNothingTaken(choice_, settings_.options, {});
    if (settings_.forbids_fallback) Fail("falling back is disabled, and {}", choice_.no_device_reason);
    return;
  }
  const auto subgraph = std::make_shared<const Subgraph>(ReadSubgraph(context));
  if (NamesCombiner(*subgraph)) return;
  Claims claims;
  RunOnLargeStack([&] { claims = Claim(*subgraph, choice_.device->Info().profile); });

  const std::shared_ptr<Load> load = LoadOf(context, claims.refusals.size() < subgraph->operators.size());
  std::vector<int> nodes;
  for (size_t place = 0; place < subgraph->operators.size(); ++place) {
    const Operator& op = subgraph->operators[place];
    const auto refusal = claims.refusals.find(place);
    if (refusal == claims.refusals.end()) {
      nodes.push_back(op.index);
    } else if (settings_.forbids_fallback) {
      Fail("falling back is disabled, and node {} ({}) needs it: {}", op.index, op.name, refusal->second);
    } else {
      load->declined.Add({op.name, fmt::format("node {}: {}", op.index, refusal->second)});
    }
  }
  Log(LogLevel::kInfo, "took {} of the {} nodes of a subgraph", nodes.size(), subgraph->operators.size());

  if (!load->model) return ReportNothingTaken(choice_, settings_.options, load->declined.Layers());
  load->model->SetDeclined(load->declined.Layers());
  ReplaceNodes(context, handle_, nodes, subgraph, claims, {load, &*load->model});
}

}  // namespace clfuse::litert
