#include "compiler/codegen/megakernel_choice.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

// More would save little, and leave fewer kernels for threads to build.
constexpr size_t kMostPairedLaunches = 8;
constexpr size_t kRebuiltBytesPerLaunch = 16000;

// Neighbouring launches that will be one.
struct Run {
  // Equal for runs of equal kernels.
  std::string kernels;
  size_t launches = 1;
  size_t scalars = 0;
  std::set<size_t> blocks;
  size_t source_bytes = 0;
  int group_size = 0;
  // What its members need of local memory, and the most that leaves each of them its work-groups at once.
  int64_t local_bytes = 0;
  int64_t most_local_bytes = 0;
  bool may_grow = false;

  static Run Of(const RoutineLaunch& one, const DeviceProfile& device) {
    int64_t local_bytes = 0;
    for (const Routine::LocalArray& array : one.routine.arrays) local_bytes += array.bytes;
    const int64_t groups_per_unit = CeilDiv(static_cast<int64_t>(one.launch.groups), device.compute_units);
    const int64_t room = std::max(static_cast<int64_t>(device.local_memory_bytes),
                                  kWarpgroupLocalBytes / groups_per_unit - 1024);
    return {.kernels = one.alone.name,
            .scalars = one.launch.scalars.size() + (one.launch.live_groups ? 1 : 0),
            .blocks = {one.launch.blocks.begin(), one.launch.blocks.end()},
            .source_bytes = one.routine.body.size(),
            .group_size = one.routine.group_size,
            .local_bytes = local_bytes,
            .most_local_bytes = std::max(local_bytes, room),
            .may_grow = one.is_short};
  }

  bool CanTake(const Run& next, const DeviceProfile& device) const {
    return may_grow && next.may_grow &&
           scalars + next.scalars + blocks.size() + next.blocks.size() < device.MaxArguments() &&
           std::max(local_bytes, next.local_bytes) <= std::min(most_local_bytes, next.most_local_bytes) &&
           (group_size == next.group_size || device.group_counter == GroupCounter::kNvidia);
  }

  void Take(const Run& next) {
    kernels += next.kernels;
    launches += next.launches;
    scalars += next.scalars;
    blocks.insert(next.blocks.begin(), next.blocks.end());
    source_bytes += next.source_bytes;
    local_bytes = std::max(local_bytes, next.local_bytes);
    most_local_bytes = std::min(most_local_bytes, next.most_local_bytes);
  }
};

// Joins each stretch that holds all uses of its kernels, as a stage of a convolutional network does.
std::vector<Run> JoinStretches(const std::vector<Run>& runs, const DeviceProfile& device) {
  std::map<std::string_view, std::pair<size_t, size_t>> uses;
  for (size_t i = 0; i < runs.size(); ++i) uses.try_emplace(runs[i].kernels, i, i).first->second.second = i;
  std::vector<Run> joined;
  for (size_t first = 0; first < runs.size();) {
    Run stretch = runs[first];
    size_t last = uses[runs[first].kernels].second;
    size_t next = first + 1;
    for (; next <= last && uses[runs[next].kernels].first >= first && stretch.CanTake(runs[next], device);
         ++next) {
      stretch.Take(runs[next]);
      last = std::max(last, uses[runs[next].kernels].second);
    }
    const bool is_whole = next > last && uses[runs[first].kernels].first == first;
    joined.push_back(is_whole ? stretch : runs[first]);
    first = is_whole ? next : first + 1;
  }
  return joined;
}

// Joins each run with at most one neighbour, the commonest pairs first.
class PairJoiner {
 public:
  PairJoiner(const std::vector<Run>& runs, const DeviceProfile& device) : runs_(runs), parts_(runs.size()) {
    std::map<std::pair<std::string_view, std::string_view>, Places> places_by_pair;
    for (size_t i = 0; i < runs.size(); ++i) {
      ++uses_[runs[i].kernels];
      if (i > 0 && runs[i - 1].launches + runs[i].launches <= kMostPairedLaunches &&
          runs[i - 1].CanTake(runs[i], device))
        places_by_pair[{runs[i - 1].kernels, runs[i].kernels}].push_back(i - 1);
    }
    std::vector<Places> pairs;
    for (auto& [kernels, places] : places_by_pair) pairs.push_back(std::move(places));
    std::ranges::sort(pairs, {},
                      [](const Places& places) { return std::pair(-std::ssize(places), places.front()); });
    for (const Places& places : pairs) TryToJoin(places);
  }

  std::vector<Run> Joined() const {
    std::vector<Run> joined;
    for (size_t i = 0; i < runs_.size(); ++i)
      parts_[i] == Part::kSecond ? joined.back().Take(runs_[i]) : joined.push_back(runs_[i]);
    return joined;
  }

 private:
  enum class Part : uint8_t { kAlone, kFirst, kSecond };
  // Where the first runs of equal pairs are.
  using Places = std::vector<size_t>;

  // A kernel that is also used elsewhere would be built twice, which the saved launches must be worth.
  void TryToJoin(const Places& places) {
    Places free;
    for (const size_t i : places) {
      if (parts_[i] == Part::kAlone && parts_[i + 1] == Part::kAlone && (free.empty() || free.back() + 1 < i))
        free.push_back(i);
    }
    if (free.empty()) return;
    const Run& first = runs_[free.front()];
    const Run& second = runs_[free.front() + 1];
    const auto rebuilt_bytes = [&](const Run& run) {
      return uses_[run.kernels] > free.size() ? run.source_bytes : 0;
    };
    if (rebuilt_bytes(first) + rebuilt_bytes(second) > (free.size() - 1) * kRebuiltBytesPerLaunch) return;
    for (const size_t i : free) {
      parts_[i] = Part::kFirst;
      parts_[i + 1] = Part::kSecond;
      --uses_[first.kernels];
      --uses_[second.kernels];
    }
  }

  const std::vector<Run>& runs_;
  std::vector<Part> parts_;
  // Outside of new pairs.
  std::map<std::string_view, size_t> uses_;
};

}  // namespace

std::vector<size_t> PlanMegakernels(std::span<const RoutineLaunch> launches, const DeviceProfile& device) {
  std::vector<size_t> counts(launches.size(), 1);
  if (device.group_counter == GroupCounter::kNone) return counts;
  std::vector<Run> runs;
  for (const RoutineLaunch& launch : launches) runs.push_back(Run::Of(launch, device));
  runs = JoinStretches(runs, device);
  for (size_t round = 1; round < kMostPairedLaunches; ++round) runs = PairJoiner(runs, device).Joined();
  counts.resize(runs.size());
  std::ranges::transform(runs, counts.begin(), &Run::launches);
  return counts;
}

}  // namespace clfuse
