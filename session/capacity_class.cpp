#include "session/capacity_class.hpp"

#include <algorithm>
#include <bit>
#include <random>

#include "compiler/capacity/generalize.hpp"
#include "compiler/capacity/host_arithmetic.hpp"
#include "compiler/ir/tracing.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace clfuse {
namespace {

using Point = ShapeFamily::Point;

// Each doubles the corners to lower.
constexpr size_t kMostLengths = 4;
constexpr int kRandomSamples = 4;

struct Sample {
  Trace trace;
  HostNumbers host_numbers;
  // With those that no output needs, since the host's numbers go by these.
  size_t tensor_count;
};

// Lowers points of a family, and keeps those that have the form of its seed.
class Sampler {
 public:
  Sampler(const PartitionLowering& lower, const ShapeFamily& family) : lower_(lower), family_(family) {
    samples_.emplace(family.Seed(), Lower(family.Seed()));
  }

  bool Add(const Point& point) {
    if (samples_.contains(point)) return true;
    try {
      Sample sample = Lower(point);
      const std::optional<std::string> layer =
          samples_.at(family_.Seed()).trace.FirstDifference(sample.trace);
      if (!layer) return samples_.emplace(point, std::move(sample)).second;
      obstacle_ = *layer + " is computed another way at each length";
    } catch (const Unsupported& error) {
      obstacle_ = error.what();
    }
    return false;
  }

  // How far one length of the seed can go towards `target`.
  int64_t Reach(size_t length, int64_t target) {
    Point point = family_.Seed();
    int64_t reached = point[length];
    const auto reaches = [&](int64_t value) {
      point[length] = value;
      return Add(point);
    };
    if (reaches(target)) return target;
    // A model may take only multiples of something.
    for (const int64_t step : {family_.StepOf(length), int64_t{1}}) {
      const int64_t stride = target > reached ? step : -step;
      for (int64_t left = (target - reached) / stride; left > 0;) {
        const int64_t half = (left + 1) / 2;
        const bool good = reaches(reached + half * stride);
        reached += good ? half * stride : 0;
        left = good ? left - half : half - 1;
      }
      if (step == 1) break;
    }
    return reached;
  }

  const std::map<Point, Sample>& Samples() const { return samples_; }
  // Why the last point was not added.
  const std::string& Obstacle() const { return obstacle_; }
  // Null if any sample had none.
  const auto& NotesFor() const { return notes_for_; }

 private:
  Sample Lower(const Point& point) {
    const ir::Tracing tracing;
    LoweredPartition lowered = lower_(family_.At(point));
    if (samples_.empty() || !lowered.notes_for) notes_for_ = std::move(lowered.notes_for);
    const size_t tensor_count = lowered.graph.Tensors().size();
    return {Trace(lowered.graph), HostArithmeticOf(std::move(lowered.graph), tracing.TensorsRead()),
            tensor_count};
  }

  const PartitionLowering& lower_;
  const ShapeFamily& family_;
  std::map<Point, Sample> samples_;
  std::string obstacle_;
  decltype(LoweredPartition::notes_for) notes_for_;
};

// The corners, their odd neighbours, and some others. They are the same in every process, and so are the
// kernels.
std::vector<Point> PointsToSample(const LengthBox& box) {
  std::vector<Point> points;
  for (size_t corner = 0; corner < box.Corners(); ++corner) points.push_back(box.Corner(corner));
  const auto add = [&](const auto& pick) {
    Point& point = points.emplace_back(box.low.size());
    std::ranges::transform(box.low, box.high, point.begin(), pick);
  };
  add([](int64_t low, int64_t high) { return std::min(low + 1, high); });
  add([](int64_t low, int64_t high) { return std::max(low, high - 1); });
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed, cert-msc*)
  for (int i = 0; i < kRandomSamples; ++i)
    add([&](int64_t low, int64_t high) { return low + static_cast<int64_t>(random()) % (high - low + 1); });
  return points;
}

bool HostArithmeticIsLinear(const LengthBox& box, const std::map<Point, Sample>& samples) {
  const Sample& first = samples.begin()->second;
  const auto all = [&](const auto& holds) {
    return std::ranges::all_of(samples, [&](const auto& sample) { return holds(sample.second); });
  };
  if (!all([&](const Sample& sample) { return sample.tensor_count == first.tensor_count; })) return false;
  LengthFormula::Values values;
  for (const auto& [point, sample] : samples) values.try_emplace(point);
  for (const auto& entry : first.host_numbers) {
    // A tensor whose own shape changes shows in what is made of it.
    const auto has_same_count = [&](const Sample& sample) {
      const auto found = sample.host_numbers.find(entry.first);
      return found != sample.host_numbers.end() && found->second.size() == entry.second.size();
    };
    if (!all(has_same_count)) continue;
    for (const auto& [point, sample] : samples)
      std::ranges::copy(sample.host_numbers.at(entry.first), std::back_inserter(values[point]));
  }
  return LengthFormula::Fit(box, values).has_value();
}

std::optional<LengthFormula> FormulaOfSizes(const LengthBox& box, const std::map<Point, Sample>& samples,
                                            const Pattern& pattern) {
  LengthFormula::Values values;
  for (const auto& [point, sample] : samples) {
    const std::optional<Sizes> sizes = pattern.Match(sample.trace);
    if (!sizes) return std::nullopt;
    values[point].assign(sizes->begin(), sizes->end());
  }
  return HostArithmeticIsLinear(box, samples) ? LengthFormula::Fit(box, values) : std::nullopt;
}

}  // namespace

std::pair<int64_t, int64_t> CapacityClass::SpanAround(int64_t length) {
  // Batches are small, and each costs much memory.
  const int64_t least_capacity = length <= 8 ? 4 : 32;
  const int64_t capacity =
      std::max(static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(length))), least_capacity);
  return {capacity <= 64 ? 2 : capacity / 4, capacity};
}

std::pair<CapacityClass, ir::Graph> CapacityClass::Find(const PartitionLowering& lower,
                                                        const ShapeFamily& family,
                                                        std::span<const InputSignature> earlier) {
  const Point& seed = family.Seed();
  Require(seed.size() <= kMostLengths, "{} lengths change independently; the limit is {}", seed.size(),
          kMostLengths);
  CapacityClass found(family);
  LengthBox& box = found.box_;
  Sampler sampler(lower, family);
  for (size_t length = 0; length < seed.size(); ++length) {
    const auto [low, high] = SpanAround(seed[length]);
    box.low.push_back(sampler.Reach(length, low));
    box.high.push_back(sampler.Reach(length, high));
  }
  Require(box.low != box.high, "{}", sampler.Obstacle());

  bool all_fit = true;
  for (const Point& point : PointsToSample(box)) all_fit = sampler.Add(point) && all_fit;
  for (const InputSignature& signature : earlier) {
    const std::optional<Point> point = family.PointOf(signature);
    if (point && box.Holds(*point)) all_fit = sampler.Add(*point) && all_fit;
  }

  std::vector<const Trace*> traces;
  for (const auto& [point, sample] : sampler.Samples()) traces.push_back(&sample.trace);
  GeneralGraph general = Generalize(traces);
  found.pattern_ = std::move(general.pattern);
  found.notes_for_ = sampler.NotesFor();
  if (all_fit && found.notes_for_) found.formula_ = FormulaOfSizes(box, sampler.Samples(), found.pattern_);
  return {std::move(found), std::move(general.graph)};
}

std::optional<Sizes> CapacityClass::Derive(const InputSignature& signature) const {
  if (!formula_) return std::nullopt;
  const std::optional<Point> point = family_.PointOf(signature);
  if (!point || !box_.Holds(*point)) return std::nullopt;
  Sizes sizes;
  for (const double size : formula_->At(*point)) sizes.push_back(static_cast<int32_t>(size));
  return sizes;
}

std::string CapacityClass::Describe() const {
  std::vector<std::string> spans;
  for (size_t length = 0; length < box_.low.size(); ++length)
    spans.push_back(fmt::format("{}..{}", box_.low[length], box_.high[length]));
  return fmt::format("the lengths {}, whose sizes are {}", Join(spans, " by "),
                     formula_ ? "derived" : "found by lowering");
}

}  // namespace clfuse
