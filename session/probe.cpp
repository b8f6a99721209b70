#include "session/probe.hpp"

#include <algorithm>
#include <mutex>
#include <random>

#include "compiler/compile.hpp"
#include "compiler/ir/scalar.hpp"
#include "runtime/programs.hpp"
#include "session/known_answer.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace clfuse {
namespace {

// Any byte, or whole numbers so small that a probe's sums are exact in any order, even in halves.
TensorBytes ProbeInputs(const ir::Graph& graph) {
  std::minstd_rand random;
  TensorBytes inputs;
  for (const int input : graph.Inputs()) {
    const ir::TensorNode& node = graph.Tensors()[static_cast<size_t>(input)];
    const int64_t count = ir::ElementCount(node.shape);
    const int64_t values = node.type == ir::DataType::kS8 ? 256 : 15;
    std::vector<std::byte>& elements = inputs.emplace_back(BytesOf(node.type, count));
    for (int64_t i = 0; i < count; ++i) {
      const int64_t value = static_cast<int64_t>(random()) % values - values / 2;
      ir::WriteElement(elements.data(), node.type, i, {value, static_cast<float>(value)});
    }
  }
  return inputs;
}

ir::Graph ProductProbe(ir::DataType operands, ir::DataType result, int size = 32) {
  const ir::Shape shape{size, size};
  ir::Graph graph;
  const ir::Tensor left = graph.AddInput(shape, operands);
  const ir::Tensor right = graph.AddInput(shape, operands);
  const ir::Tensor product = graph.AddContraction(
      shape, {size},
      [&](const ir::Index& at, const ir::Index& tap) {
        return left({at[0], tap[0]});
      },
      [&](const ir::Index& at, const ir::Index& tap) {
        return right({at[1], tap[0]});
      },
      operands);
  // The second term is exact. With it, the kernel converts halves as real ones do, and has sums to round.
  graph.AddOutput(graph.AddMap(
      shape, result, [&](const ir::Index& at) { return product(at) + RoundToHalf(left(at) * 0.3125F); }));
  return graph;
}

// Rows so few and so long that the work-items of a group share each sum.
ir::Graph SumProbe() {
  ir::Graph graph;
  const ir::Tensor rows = graph.AddInput({2, 1024}, ir::DataType::kF32);
  graph.AddOutput(
      graph.AddReduction(ir::Reducer::kSum, {2}, {1024}, [&](const ir::Index& at, const ir::Index& tap) {
        return rows({at[0], tap[0]});
      }));
  return graph;
}

// Two launches, of which the second updates what other work-groups of the first have written.
ir::Graph ScatterProbe() {
  constexpr int kLength = 1024;
  ir::Graph graph;
  const ir::Tensor input = graph.AddInput({kLength}, ir::DataType::kF32);
  const auto mirrored = [&](const ir::Index& at) { return ir::Update{{kLength - 1 - at[0]}, input(at)}; };
  graph.AddOutput(graph.AddScatter(input, {kLength}, {}, mirrored, ir::Reducer::kSum));
  return graph;
}

std::vector<ir::Graph> ProbesOf(Feature feature) {
  using enum ir::DataType;
  switch (feature) {
    case Feature::kDot:
      return {ProductProbe(kS8, kF32)};
    case Feature::kMma:
      return {ProductProbe(kF16, kF32), ProductProbe(kF32, kF32)};
    case Feature::kShuffle:
      return {SumProbe()};
    case Feature::kWgmma:
      return {ProductProbe(kF16, kF32, 64)};
    case Feature::kMegakernel:
      return {ScatterProbe()};
    case Feature::kHalf:
      break;
  }
  return {ProductProbe(kF16, kF16)};
}

// Takes the first schedule that uses a feature.
class FeatureChooser : public ScheduleChooser {
 public:
  explicit FeatureChooser(Feature feature) : feature_(feature) {}

  size_t Choose(const ScheduleChoice& choice) override {
    for (size_t i = 0; i < choice.candidates.size(); ++i) {
      if (Uses(choice.trial(i), feature_)) return i;
    }
    return 0;
  }

 private:
  Feature feature_;
};

// With no other feature, whose fault would count against this one.
Plan CompileProbe(const ir::Graph& graph, DeviceProfile profile, Feature feature) {
  if (feature == Feature::kShuffle && profile.Row().runs_groups_serially)
    profile = ProfileAs(profile, NameOf(DeviceFamily::kOtherGpu));
  for (const Feature other : kFeatures) {
    if (other != feature) SwitchOff(profile, other);
  }
  FeatureChooser chooser(feature);
  Plan plan = Compile(graph, profile, {.fast_math = true, .chooser = &chooser});
  if (!Uses(plan, feature)) Fail("no schedule uses it");
  plan.build_options += " -DCLFUSE_PROBE";  // for scripts/offline-gpu
  return plan;
}

// Says what is wrong, or "". Throws for trouble that may pass, such as a lack of memory.
std::string RunProbe(const std::shared_ptr<Device>& device, const ir::Graph& graph, const Plan& plan) try {
  const TensorBytes inputs = ProbeInputs(graph);
  return RunOnce(device, plan, inputs) == InterpretOnce(graph, inputs) ? "" : "the answer is wrong";
} catch (const BuildError& error) {
  return error.what();
}

// It covers the kernels, so a verdict lasts only until the compiler writes them otherwise.
Digest ProbeKey(const DeviceInfo& device, const Plan& plan) {
  std::string source = plan.prelude;
  for (const Kernel& kernel : plan.kernels) source += kernel.source;
  return BuildKey(device, plan.build_options, source);
}

// Throws the reason unless the plan computes the graph.
void RequireWorking(const std::shared_ptr<Device>& device, const ir::Graph& graph, const Plan& plan,
                    ProgramCache& cache) {
  static std::mutex mutex;
  static auto* const verdicts = new std::map<Digest, bool>;
  const std::lock_guard lock(mutex);

  const Digest key = ProbeKey(device->Info(), plan);
  std::string fault = "it has failed on this driver before";
  if (const std::optional<bool> stored = cache.FindVerdict(key)) (*verdicts)[key] = *stored;
  if (!verdicts->contains(key)) {
    fault = RunProbe(device, graph, plan);
    (*verdicts)[key] = fault.empty();
  }
  cache.AddVerdict(key, verdicts->at(key));
  if (!verdicts->at(key)) Fail("{}", fault);
}

}  // namespace

ProbedProfile::ProbedProfile(std::shared_ptr<Device> device, const DeviceProfile& claimed,
                             ProgramCache& cache, const Options& options)
    : device_(std::move(device)), profile_(claimed), cache_(cache) {
  for (const Feature feature : kFeatures) {
    if (!Offers(claimed, feature)) continue;
    const bool disabled = IsDisabled(options, feature);
    states_[feature] = disabled ? State::kDisabled : State::kUntried;
    if (disabled) SwitchOff(profile_, feature);
  }
}

bool ProbedProfile::Confirm(Feature feature) {
  const auto state = states_.find(feature);
  if (state == states_.end() || state->second != State::kUntried) return true;
  try {
    for (const ir::Graph& graph : ProbesOf(feature))
      RequireWorking(device_, graph, CompileProbe(graph, profile_, feature), cache_);
    state->second = State::kWorks;
  } catch (const Error& error) {
    Log(LogLevel::kInfo, "not using the device's feature \"{}\": {}", NameOf(feature), error.what());
    state->second = State::kFails;
    SwitchOff(profile_, feature);
  }
  return state->second == State::kWorks;
}

bool ProbedProfile::Confirm(const Plan& plan) {
  return std::ranges::all_of(kFeatures, [&](Feature one) { return !Uses(plan, one) || Confirm(one); });
}

void ProbedProfile::ConfirmAll() {
  for (const Feature feature : kFeatures) Confirm(feature);
}

std::map<std::string, std::string> ProbedProfile::States() const {
  constexpr std::array kWords{"untried", "works", "fails", "disabled"};
  std::map<std::string, std::string> states;
  for (const auto& [feature, state] : states_)
    states.emplace(NameOf(feature), kWords.at(static_cast<size_t>(state)));
  return states;
}

DeviceProfile ProbeInstructions(const std::shared_ptr<Device>& device, const DeviceProfile& profile,
                                ProgramCache& cache) {
  ProbedProfile probed(device, profile, cache);
  probed.ConfirmAll();
  return probed.Profile();
}

}  // namespace clfuse
