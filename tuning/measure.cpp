#include "tuning/measure.hpp"

#include <algorithm>
#include <set>

#include "compiler/schedule/schedule_text.hpp"
#include "runtime/executable.hpp"
#include "support/log.hpp"
#include "support/stopwatch.hpp"
#include "tuning/spin_kernel.hpp"
#include "tuning/trial_data.hpp"

namespace clfuse {
namespace {

// Candidates are built together, and their plans held, this many at a time.
constexpr size_t kBatchSize = 64;
// So many of the fastest are timed again, so many times.
constexpr size_t kShortlistSize = 3;
constexpr int kShortlistRounds = 3;
// One timing repeats a candidate until it has run about this long.
constexpr double kTimingMicroseconds = 2000;
constexpr double kMostRepeats = 31;
// A smaller gain is noise.
constexpr double kRequiredRatio = 0.97;

Options TrialOptions(const Options& options) {
  // Poison shows up a candidate that leaves some output unwritten.
  return {.kernel_profiling = true,
          .cache = false,
          .transfer = options.transfer,
          .kernels_per_program = options.kernels_per_program,
          .poison = true};
}

// The inputs and outputs that all candidates of a choice share.
class Testbed {
 public:
  Testbed(const std::shared_ptr<Device>& device, const Options& options, const Plan& plan)
      : options_(TrialOptions(options)),
        fast_math_(options.AllowsFastMath()),
        queue_(std::make_shared<Queue>(device, options_)),
        allocator_(MakeDeviceAllocator(queue_, options_)),
        spin_kernel_(device, queue_, *allocator_) {
    for (const size_t block : plan.inputs) {
      DeviceBuffer* input = inputs_.emplace_back(Allocate(plan.blocks[block]));
      FillSeeded({static_cast<std::byte*>(input->Map()), input->Bytes()}, plan.blocks[block].type,
                 inputs_.size());
      input->Unmap();
    }
    for (const size_t block : plan.outputs) {
      outputs_.push_back(Allocate(plan.blocks[block]));
      output_types_.push_back(plan.blocks[block].type);
    }
  }

  // The first plan sets the outputs that the others must give. Throws for one that does not.
  std::unique_ptr<Executable> LoadAndCheck(const Plan& plan, const Programs& programs) {
    if (const auto limit = programs.ExceededGroupLimit(plan))
      Fail("the driver allows it groups of only {}", *limit);
    auto executable = std::make_unique<Executable>(plan, programs, queue_, *allocator_, options_);
    executable->Run(inputs_, outputs_);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const std::span got(static_cast<const std::byte*>(outputs_[i]->Map()), outputs_[i]->Bytes());
      if (expected_.size() == i) expected_.emplace_back(got.begin(), got.end());
      const bool agrees = OutputsAgree(got, expected_[i], output_types_[i], fast_math_);
      outputs_[i]->Unmap();
      if (!agrees) Fail("its output differs from the default schedule's");
    }
    return executable;
  }

  // The median of back-to-back runs. `estimate` sets how many.
  double Time(Executable& executable, double estimate) {
    const auto repeats =
        static_cast<size_t>(std::clamp(kTimingMicroseconds / std::max(estimate, 1.0), 2.0, kMostRepeats));
    if (!queue_->Profiles()) return TimeByHost(executable, repeats);
    spin_kernel_.Enqueue();
    // What each further launch costs, which the device's clock does not see.
    const double overhead = queue_->GetDevice().Info().profile.Row().speeds.launch_ns / 1e3;
    std::vector<double> totals;
    for (const std::vector<LaunchTime>& round : executable.Time(inputs_, outputs_, repeats)) {
      double& total = totals.emplace_back(-overhead);
      for (const LaunchTime& launch : round) total += launch.duration + overhead;
    }
    std::sort(totals.begin(), totals.end());
    const double median = totals[(totals.size() - 1) / 2];
    if (median <= 0) Fail("the device's clock gave it no time");
    return median;
  }

 private:
  // The mean, since waiting for each run would cost more than many a kernel does.
  double TimeByHost(Executable& executable, size_t repeats) {
    const Stopwatch stopwatch;
    executable.Repeat(inputs_, outputs_, repeats);
    return stopwatch.Microseconds() / static_cast<double>(repeats);
  }

  DeviceBuffer* Allocate(const Block& block) {
    return buffers_.emplace_back(allocator_->Allocate(block.bytes, Allocator::Usage::kTransfer)).get();
  }

  Options options_;
  bool fast_math_;
  std::shared_ptr<Queue> queue_;
  std::unique_ptr<Allocator> allocator_;
  SpinKernel spin_kernel_;
  std::vector<std::unique_ptr<DeviceBuffer>> buffers_;
  std::vector<DeviceBuffer*> inputs_;
  std::vector<DeviceBuffer*> outputs_;
  std::vector<ir::DataType> output_types_;
  std::vector<std::vector<std::byte>> expected_;
};

struct TimedCandidate {
  size_t candidate = 0;
  double microseconds = 0;
  std::unique_ptr<Executable> executable;
};

// Builds the kernels of all plans at once. If one spoils that, each plan builds its own later.
void BuildTogether(const std::map<size_t, Plan>& plans, Programs& programs) {
  if (plans.empty()) return;
  Plan all{.prelude = plans.begin()->second.prelude,
           .build_options = plans.begin()->second.build_options,
           .uses_warpgroups = plans.begin()->second.uses_warpgroups};
  std::set<std::string> names;
  for (const auto& [candidate, plan] : plans) {
    if (plan.prelude != all.prelude || plan.build_options != all.build_options) continue;
    for (const Kernel& kernel : plan.kernels) {
      if (names.insert(kernel.name).second) all.kernels.push_back(kernel);
    }
  }
  try {
    programs.Build(all);
  } catch (const Error& error) {
    Log(LogLevel::kDebug, "building candidates one by one: {}", error.what());
  }
}

// Runs `step` for a candidate, and says whether it succeeded. Only the failure of candidate 0 is thrown.
bool Attempt(const ScheduleChoice& choice, size_t candidate, const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    if (candidate == 0) throw;
    Log(LogLevel::kInfo, "skipping {} for {}: {}", Describe(choice.candidates[candidate]), choice.key,
        error.what());
    return false;
  }
}

}  // namespace

Measurements MeasureCandidates(const std::shared_ptr<Device>& device, const Options& options,
                               const ScheduleChoice& choice, size_t count) {
  count = std::min(count, choice.candidates.size());
  Testbed testbed(device, options, choice.trial(0));
  Measurements result;
  // Candidate 0, and then the fastest others so far.
  std::vector<TimedCandidate> shortlist;
  const auto by_time = [](const TimedCandidate& a, const TimedCandidate& b) {
    return a.microseconds < b.microseconds;
  };

  for (size_t first = 0; first < count; first += kBatchSize) {
    std::map<size_t, Plan> plans;
    for (size_t i = first; i < std::min(count, first + kBatchSize); ++i) {
      Attempt(choice, i, [&] { plans.emplace(i, choice.trial(i)); });
    }
    Programs programs(device, TrialOptions(options));
    BuildTogether(plans, programs);
    for (const auto& entry : plans) {
      Attempt(choice, entry.first, [&] {
        programs.Build(entry.second);
        TimedCandidate timed{.candidate = entry.first,
                             .executable = testbed.LoadAndCheck(entry.second, programs)};
        timed.microseconds =
            testbed.Time(*timed.executable, testbed.Time(*timed.executable, kTimingMicroseconds));
        result.microseconds[timed.candidate] = timed.microseconds;
        shortlist.push_back(std::move(timed));
      });
      std::sort(shortlist.begin() + 1, shortlist.end(), by_time);
      if (shortlist.size() > 1 + kShortlistSize) shortlist.pop_back();
    }
  }

  // Interleaving evens out changes of the device's clock speed and load.
  for (int round = 0; round < kShortlistRounds; ++round) {
    for (TimedCandidate& timed : shortlist) {
      if (!result.microseconds.contains(timed.candidate)) continue;
      double& best = result.microseconds[timed.candidate];
      if (!Attempt(choice, timed.candidate,
                   [&] { best = std::min(best, testbed.Time(*timed.executable, best)); })) {
        result.microseconds.erase(timed.candidate);
      }
    }
  }
  double to_beat = result.microseconds.at(0) * kRequiredRatio;
  for (const auto& [candidate, microseconds] : result.microseconds) {
    if (microseconds >= to_beat) continue;
    to_beat = microseconds;
    result.fastest = candidate;
  }
  return result;
}

}  // namespace clfuse
