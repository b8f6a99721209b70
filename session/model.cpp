#include "session/model.hpp"

#include <bit>

#include "compiler/compile.hpp"
#include "session/large_stack.hpp"
#include "support/log.hpp"
#include "tuning/tuner.hpp"

namespace clfuse {
namespace {

constexpr size_t kReportedRuns = 100;

}  // namespace

Model::Model(std::shared_ptr<Device> device, Options options, const std::optional<MemoryRequest>& memory)
    : options_(std::move(options)),
      device_(std::move(device)),
      aligned_tensors_(!memory),
      programs_(device_, options_),
      tuner_(std::make_unique<Tuner>(device_, options_)),
      probed_(device_, ProfileAs(device_->Info().profile, options_.device_family), programs_.Cache(),
              options_),
      queue_(std::make_shared<Queue>(device_, options_)),
      memory_(std::make_shared<ModelMemory>(queue_, options_, memory.value_or(MemoryRequest()))),
      arena_(memory_->GetAllocator()) {}

Model::~Model() {
  if (has_times_) UpdateReport();
}

Plan Model::CompileAndBuild(const ir::Graph& graph) {
  // The compiler's own schedules wait for only the probes that they need.
  if (tuner_->MayOverrule()) probed_.ConfirmAll();
  int max_group_size = probed_.Profile().max_group_size;
  while (true) {
    DeviceProfile profile = probed_.Profile();
    profile.max_group_size = max_group_size;
    Plan plan = tuner_->Compile(graph, profile,
                                {.fast_math = options_.AllowsFastMath(),
                                 .fuse = options_.fusion,
                                 .aligned_tensors = aligned_tensors_});
    if (!probed_.Confirm(plan)) continue;
    programs_.Build(plan);
    const std::optional<size_t> limit = programs_.ExceededGroupLimit(plan);
    if (!limit) return plan;
    if (*limit == 0 || *limit >= static_cast<size_t>(profile.max_group_size)) {
      Fail("a kernel needs larger groups than the {} that the driver allows it", *limit);
    }
    max_group_size = static_cast<int>(std::bit_floor(*limit));
    Log(LogLevel::kInfo, "the driver allows a kernel groups of only {}: compiling again", *limit);
  }
}

void Model::Save() {
  const std::lock_guard lock(load_mutex_);
  RunOnLargeStack([&] { programs_.Save(); });  // PoCL compiles when it is asked for a binary.
  UpdateReport();
}

void Model::SetDeclined(std::vector<DeclinedLayer> declined) {
  const auto lock = LockQueue();
  declined_ = std::move(declined);
}

size_t Model::AddToReport(const ir::Graph& graph, Plan plan) {
  const auto lock = LockQueue();
  plan.uploads.clear();
  if (!options_.report_file.empty()) reported_plans_[plans_loaded_] = {graph.Layers(), std::move(plan)};
  return plans_loaded_++;
}

void Model::RecordTimes(size_t key, const std::vector<LaunchTime>& times) {
  const auto lock = LockQueue();
  const auto found = reported_plans_.find(key);
  if (found == reported_plans_.end()) return;
  auto& runs = found->second.runs;
  if (runs.size() == kReportedRuns) runs.pop_front();
  runs.push_back(times);
  has_times_ = true;
}

void Model::RemoveFromReport(size_t key) {
  const auto lock = LockQueue();
  reported_plans_.erase(key);
}

void Model::UpdateReport() {
  if (options_.report_file.empty()) return;
  Report report{.device = device_->Info(),
                .features = probed_.States(),
                .programs_from_source = programs_.BuiltFromSource(),
                .programs_from_cache = programs_.BuiltFromBinary(),
                .kernels_from_source = programs_.KernelsFromSource(),
                .kernels_from_cache = programs_.KernelsFromCache(),
                .tuning = tuner_->ResultsInUse(),
                .tuned_now = tuner_->TunedNow(),
                .tuning_failures = tuner_->Failures()};
  {
    const auto lock = LockQueue();
    report.declined = declined_;
    for (const auto& [key, subgraph] : reported_plans_) report.subgraphs.push_back(subgraph);
  }
  WriteReport(report, options_.report_file);
}

}  // namespace clfuse
