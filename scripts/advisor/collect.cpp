// clfuse_collect LOG SEED...: times the tiles of one random product for each seed, and adds them to a tuning
// log. A seed may also be M,N,K,TYPE. Building is slow, so run many at once: they take turns to time.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "compiler/compile.hpp"
#include "compiler/schedule/schedule_text.hpp"
#include "runtime/executable.hpp"
#include "support/arithmetic.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuning/spin_kernel.hpp"
#include "tuning/trial_data.hpp"

namespace clfuse {
namespace {

using ir::DataType;
using ir::Expr;
using ir::Index;

struct Problem {
  int64_t batches = 1;
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  // Above 1, the rows are a square image, and this is the side of a window.
  int64_t window = 1;
  DataType type = DataType::kF32;
  bool activates = false;
};

Problem RandomProblem(unsigned seed) {
  std::mt19937 random(seed);
  const auto between = [&](double low, double high) {
    return static_cast<int64_t>(low * std::pow(high / low, std::uniform_real_distribution<double>()(random)));
  };
  while (true) {
    const int64_t step = random() % 4 == 0 ? 16 : 64;
    Problem problem{1, between(24, 20000), RoundUp(between(64, 4096), step),
                    RoundUp(between(64, 4096), step)};
    problem.type = seed % 5 < 3 ? DataType::kF16 : DataType::kF32;
    problem.activates = random() % 3 == 0;
    if (seed % 7 == 0) problem.batches = between(2, 64);
    if (seed % 7 == 1) problem.window = 3;
    if (seed % 29 == 2) problem.m = between(1, 16);
    if (seed % 11 == 3)
      problem = {
          1, seed % 3 == 0 ? between(2, 512) : 1, 2 * problem.n, RoundUp(problem.k, 32), 1, DataType::kU4};
    const auto products = static_cast<double>(problem.batches * problem.m * problem.n * problem.k *
                                              problem.window * problem.window);
    if (products < 1e10 && (products > 2e7 || problem.m < 16)) return problem;
  }
}

Problem ProblemOf(std::string_view text) {
  const std::vector<std::string_view> words = Split(text, ',');
  const auto number = [&](size_t i) { return ParseNumber<unsigned>(words.at(i)).value(); };
  if (words.size() == 1) return RandomProblem(number(0));
  const std::map<std::string_view, DataType> types{
      {"f32", DataType::kF32}, {"f16", DataType::kF16}, {"s8", DataType::kS8}, {"u4", DataType::kU4}};
  return {1, number(0), number(1), number(2), 1, types.at(words.at(3))};
}

ir::Tensor Seeded(ir::Graph& graph, const ir::Shape& shape, DataType type) {
  const auto bytes = std::make_shared<std::vector<std::byte>>(BytesOf(type, ir::ElementCount(shape)));
  FillSeeded(*bytes, type, bytes->size());
  return graph.AddConstant(shape, type, {bytes, bytes->data()});
}

ir::Graph NarrowGraphOf(const Problem& p) {
  ir::Graph graph;
  const ir::Tensor x = graph.AddInput({p.m, p.k}, DataType::kF32);
  const ir::Tensor codes = Seeded(graph, {p.n, p.k}, p.type);
  const ir::Tensor scales = Seeded(graph, {p.n, p.k / 32}, DataType::kF32);
  graph.AddOutput(graph.AddContraction(
      {p.m, p.n}, {p.k},
      [&](const Index& at, const Index& tap) {
        return x({at[0], tap[0]});
      },
      [&](const Index& at, const Index& tap) {
        return ToFloat(codes({at[1], tap[0]}) - 8) * scales({at[1], FloorDiv(tap[0], 32)});
      }));
  return graph;
}

ir::Graph GraphOf(const Problem& p) {
  if (p.type == DataType::kU4) return NarrowGraphOf(p);
  ir::Graph graph;
  const int64_t height = p.window > 1 ? static_cast<int64_t>(std::sqrt(p.m)) : 1;
  const ir::Shape shape{p.batches, height, p.m / height, p.n};
  const ir::Tensor x = graph.AddInput({p.batches, height, shape[2], p.k}, p.type);
  const ir::Shape weights_shape{p.batches, p.n, p.window, p.window, p.k};
  const ir::Tensor weights =
      p.batches > 1 ? graph.AddInput(weights_shape, p.type) : Seeded(graph, weights_shape, p.type);
  const ir::Tensor bias = Seeded(graph, {p.n}, p.type);
  const ir::Tensor sums = graph.AddContraction(
      shape, {p.window, p.window, p.k},
      [&](const Index& at, const Index& tap) {
        const Index source{at[0], at[1] + tap[0] - p.window / 2, at[2] + tap[1] - p.window / 2, tap[2]};
        return Select(Within(source[1], height) && Within(source[2], shape[2]), x(source), 0);
      },
      [&](const Index& at, const Index& tap) {
        return weights({at[0], at[3], tap[0], tap[1], tap[2]});
      },
      p.type);
  graph.AddOutput(graph.AddMap(shape, p.type, [&](const Index& at) {
    const Expr sum = sums(at) + bias({at[3]});
    if (p.type == DataType::kS8) return Clamp(ShiftRight(sum, 12), -128, 127);
    return p.activates ? sum * (1.0F / (1.0F + Exp(-sum))) : sum;
  }));
  return graph;
}

class Collector : public ScheduleChooser {
 public:
  explicit Collector(std::string log) : log_(std::move(log)) {}

  // The advisor does not rank wgmma.
  DeviceProfile Profile() const {
    DeviceProfile profile = device_->Info().profile;
    profile.has_warpgroups = false;
    return profile;
  }

  size_t Choose(const ScheduleChoice& choice) override {
    if (!choice.features) return 0;
    Programs programs(device_, options_);
    const std::map<size_t, Plan> plans = Build(choice, programs);
    std::vector<DeviceBuffer*> inputs;
    std::vector<std::unique_ptr<DeviceBuffer>> buffers;
    const Plan& first = plans.begin()->second;
    for (const size_t block : first.inputs) {
      inputs.push_back(buffers.emplace_back(Allocate(first.blocks[block])).get());
      FillSeeded({static_cast<std::byte*>(inputs.back()->Map()), inputs.back()->Bytes()},
                 first.blocks[block].type, block);
    }
    const std::array outputs{buffers.emplace_back(Allocate(first.blocks[first.outputs.at(0)])).get()};

    const int lock = open((log_ + ".lock").c_str(), O_CREAT | O_RDWR, 0600);
    flock(lock, LOCK_EX);
    WeightStore weights;
    std::vector<std::unique_ptr<Executable>> loaded;
    for (const auto& [candidate, plan] : plans) {
      if (programs.ExceededGroupLimit(plan)) continue;
      Executable& executable = *loaded.emplace_back(
          std::make_unique<Executable>(plan, programs, queue_, *allocator_, options_, &weights));
      const double microseconds = Time(executable, inputs, outputs);
      AppendLine(log_, fmt::format("clfuse-tuning-log-1\t{}\t{}\t{:.3f}\t{}\t{}", choice.key,
                                   Describe(choice.candidates[candidate]), microseconds, device_->Info().name,
                                   choice.features(candidate)));
    }
    close(lock);
    return 0;
  }

 private:
  double Time(Executable& executable, Executable::Buffers inputs, Executable::Buffers outputs) {
    spin_kernel_.Enqueue();
    double fastest = INFINITY;
    for (const std::vector<LaunchTime>& round : executable.Time(inputs, outputs, 5))
      fastest = std::min(fastest, round.at(0).duration);
    return fastest;
  }

  // Ordinary arithmetic seldom beats a matrix instruction, so few of those are timed beside one.
  static std::map<size_t, Plan> Build(const ScheduleChoice& choice, Programs& programs) {
    const auto is_mma = [](const Candidate& candidate) {
      return TileOf(candidate)->instruction == Instruction::kMma;
    };
    const int most_others = std::ranges::any_of(choice.candidates, is_mma) ? 1 : 16;
    std::map<size_t, Plan> plans;
    std::map<std::string, Plan> by_prelude;
    std::map<OperandPath, int> others;
    for (size_t i = 0; i < choice.candidates.size(); ++i) {
      if (!is_mma(choice.candidates[i]) && ++others[TileOf(choice.candidates[i])->path] > most_others)
        continue;
      const Plan& plan = plans.emplace(i, choice.trial(i)).first->second;
      std::vector<Kernel>& kernels =
          by_prelude.try_emplace(plan.prelude, Plan{plan.prelude, plan.build_options}).first->second.kernels;
      for (const Kernel& kernel : plan.kernels) {
        if (std::ranges::find(kernels, kernel.name, &Kernel::name) == kernels.end())
          kernels.push_back(kernel);
      }
    }
    for (const auto& [prelude, together] : by_prelude) programs.Build(together);
    return plans;
  }

  std::unique_ptr<DeviceBuffer> Allocate(const Block& block) {
    return allocator_->Allocate(block.bytes, Allocator::Usage::kTransfer);
  }

  std::string log_;
  Options options_{.kernel_profiling = true, .cache = false};
  std::shared_ptr<Device> device_ = Device::Open("");
  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>(device_, options_);
  std::unique_ptr<Allocator> allocator_ = MakeDeviceAllocator(queue_, options_);
  SpinKernel spin_kernel_{device_, queue_, *allocator_};
};

}  // namespace
}  // namespace clfuse

int main(int argc, char** argv) try {
  if (argc < 3) clfuse::Fail("give a log, and seeds");
  clfuse::Collector collector(argv[1]);
  for (int i = 2; i < argc; ++i)
    Compile(GraphOf(clfuse::ProblemOf(argv[i])), collector.Profile(),
            {.aligned_tensors = true, .chooser = &collector});
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "clfuse_collect: {}\n", error.what());
  return 1;
}
