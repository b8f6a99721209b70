#include "workloads/network.hpp"

#include <bit>

#include "compiler/compile.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "tuning/probe.hpp"
#include "tuning/tuner.hpp"

namespace clfuse {
namespace {

constexpr size_t kReportedRuns = 100;

}  // namespace

Network::Network(std::shared_ptr<Device> device, Options options, const MemoryRequest& memory,
                 std::vector<DeclinedLayer> declined)
    : options_(std::move(options)),
      device_(std::move(device)),
      queue_(std::make_shared<Queue>(device_, options_)),
      memory_(std::make_shared<MemoryManager>(queue_, options_, memory)),
      programs_(std::make_unique<Programs>(device_, options_)),
      tuner_(std::make_unique<Tuner>(device_, options_)),
      report_{.device = device_->Info(), .declined = std::move(declined)} {}

Network::~Network() {
  if (has_times_) WriteReport(report_, options_.report_file);
}

Plan Network::CompileAndBuild(const ir::Graph& graph) {
  DeviceProfile profile = ProfileAs(device_->Info().profile, options_.device_family);
  while (true) {
    Plan plan = tuner_->Compile(graph, profile, {.fast_math = options_.fast_math, .fuse = options_.fusion});
    if (!ConfirmFeatures(plan, profile, *programs_, queue_)) continue;
    programs_->Build(plan);
    const std::optional<size_t> limit = programs_->ExceededGroupLimit(plan);
    if (!limit) return plan;
    if (*limit == 0 || *limit >= static_cast<size_t>(profile.max_group_size)) {
      Fail("a kernel needs larger groups than the {} that the driver allows it", *limit);
    }
    profile.max_group_size = static_cast<int>(std::bit_floor(*limit));
    Log(LogLevel::kInfo, "the driver allows a kernel groups of only {}: compiling again", *limit);
  }
}

// Drivers finish compiling a kernel at its first launch, and that time belongs to the load.
void Network::WarmUp(const Plan& plan, Executable& executable) {
  std::vector<std::unique_ptr<DeviceBuffer>> owned;
  const auto allocate = [&](const std::vector<size_t>& blocks) {
    std::vector<DeviceBuffer*> buffers;
    for (const size_t block : blocks) {
      owned.push_back(memory_->GetAllocator().Allocate(plan.blocks[block].bytes, Allocator::Usage::kDevice));
      buffers.push_back(owned.back().get());
    }
    return buffers;
  };
  executable.Run(allocate(plan.inputs), allocate(plan.outputs));
  queue_->Wait();
}

Network::Loaded Network::Load(const Subgraph& subgraph) {
  const size_t built_before = programs_->BuiltFromSource();
  Plan plan = CompileAndBuild(subgraph.graph);
  Loaded loaded{std::make_unique<Executable>(plan, *programs_, queue_, memory_->GetAllocator(), options_),
                report_.subgraphs.size()};
  if (programs_->BuiltFromSource() > built_before) WarmUp(plan, *loaded.executable);
  Log(LogLevel::kInfo, "loaded {} layers as {} launches", subgraph.graph.Layers().size(), plan.run.size());

  if (options_.kernel_profiling) {
    for (const Launch& launch : plan.run) loaded.launch_names.push_back(Join(launch.layers, " + "));
  }
  if (!options_.report_file.empty()) {
    plan.uploads.clear();
    report_.subgraphs.push_back({subgraph.graph.Layers(), std::move(plan)});
    report_.declined = subgraph.declined->Layers();
  }
  return loaded;
}

void Network::FinishLoading() {
  programs_->Save();
  report_.programs_from_source = programs_->BuiltFromSource();
  report_.programs_from_cache = programs_->BuiltFromBinary();
  report_.tuning = tuner_->ResultsInUse();
  report_.tuned_now = tuner_->TunedNow();
  if (!options_.report_file.empty()) WriteReport(report_, options_.report_file);
  programs_.reset();
  tuner_.reset();
}

void Network::RecordTimes(size_t subgraph, const std::vector<LaunchTime>& times) {
  if (options_.report_file.empty()) return;
  auto& runs = report_.subgraphs[subgraph].runs;
  if (runs.size() == kReportedRuns) runs.pop_front();
  runs.push_back(times);
  has_times_ = true;
}

}  // namespace clfuse
