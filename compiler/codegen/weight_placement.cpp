#include "compiler/codegen/weight_placement.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "compiler/passes/cost.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

// Below this, an allocation and a kernel argument cost more than a second copy.
constexpr size_t kOwnBlockBytes = 64 << 10;
constexpr size_t kLeastWindowBytes = 16 << 20;

Digest Chain(const Digest& first, const Digest& second) {
  const std::array both{first, second};
  return Hash(both.data(), sizeof both);
}

// Names each fixed buffer by what it will hold: a constant by its bytes, and a prepared one by the kernels
// that write it and all that those read.
class Contents {
 public:
  Contents(const Buffers& buffers, const std::vector<const KernelWriter*>& prepare) : buffers_(buffers) {
    for (const KernelWriter* kernel : prepare) {
      Digest work = kernel->Fingerprint();
      for (const KernelWriter::Use& use : kernel->Uses()) work = Chain(work, Of(use.buffer));
      for (const KernelWriter::Use& use : kernel->Uses()) {
        if (!use.writes) continue;
        digests_[use.buffer] = work = Chain(work, {});
        ++writer_counts_[use.buffer];
      }
    }
  }

  Digest Of(int id) {
    const auto [entry, is_new] = digests_.try_emplace(id);
    const Buffer& buffer = buffers_[id];
    if (is_new)
      entry->second = buffer.data ? Hash(buffer.data.get(), buffer.Bytes()) : Digest{0, buffer.Bytes()};
    return entry->second;
  }

  // The first buffer asked about that holds the same. One that is written in several steps stands for itself.
  int Original(int id) { return writer_counts_[id] > 1 ? id : originals_.emplace(Of(id), id).first->second; }

 private:
  const Buffers& buffers_;
  std::map<int, Digest> digests_;
  std::map<int, int> writer_counts_;
  std::map<Digest, int> originals_;
};

// Lays tensors end to end, in as few blocks as hold them.
class BlockFiller {
 public:
  BlockFiller(Block::Role role, const DeviceProfile& device, Plan& plan)
      : role_(role), limit_(MaxBlockBytes(device)), plan_(plan) {}

  Location Append(size_t bytes) {
    size_t offset = RoundUp(end_, kBlockAlignment);
    if (offset + bytes > limit_) {
      offset = 0;
      ++current_;
    }
    if (current_ == blocks_.size()) {
      blocks_.push_back(plan_.blocks.size());
      plan_.blocks.push_back({role_});
    }
    end_ = offset + bytes;
    Block& block = plan_.blocks[blocks_[current_]];
    block.bytes = std::max(block.bytes, end_);
    return {blocks_[current_], offset};
  }

  // Fills the same blocks again.
  void Rewind() { current_ = end_ = 0; }

 private:
  Block::Role role_;
  size_t limit_;
  Plan& plan_;
  std::vector<size_t> blocks_;
  size_t current_ = 0;
  size_t end_ = 0;
};

class WeightPlacer {
 public:
  WeightPlacer(const Buffers& buffers, const BufferUses& uses, const DeviceProfile& device, Plan& plan,
               Placement& placement)
      : buffers_(buffers),
        uses_(uses),
        device_(device),
        plan_(plan),
        placement_(placement),
        contents_(buffers, uses.prepare) {}

  void Run() {
    const std::vector<std::vector<size_t>> jobs = FormJobs();
    const std::set<int> crowded = CrowdedOut();
    BlockFiller common(Block::Role::kWeights, device_, plan_);
    for (const KernelWriter* kernel : uses_.run) {
      for (const KernelWriter::Use& use : kernel->Uses()) {
        if (!buffers_[use.buffer].IsFixed()) continue;
        const int id = contents_.Original(use.buffer);
        if (!kept_.contains(id)) Keep(id, IsLarge(id) && !crowded.contains(id) ? nullptr : &common);
        placement_.locations[use.buffer] = kept_.at(id);
      }
    }
    BlockFiller scratch(Block::Role::kPreparation, device_, plan_);
    size_t kept_bytes = 0;
    for (const auto& [id, location] : kept_) kept_bytes += buffers_[id].Bytes();
    // A load's peak is the host's weights, ours, and this much.
    const size_t window_bytes = std::max(kept_bytes / 4, kLeastWindowBytes);
    for (const std::vector<size_t>& launches : jobs) {
      const std::optional<int> source =
          launches.size() == 1 ? uses_.prepare[launches[0]]->WindowedBuffer() : std::nullopt;
      if (!source || !buffers_[*source].data || buffers_[*source].Bytes() <= window_bytes ||
          kept_.contains(contents_.Original(*source))) {
        AddJob({launches}, scratch);
        continue;
      }
      const int64_t count = ir::ElementCount(buffers_[*source].shape);
      const auto step = static_cast<int64_t>(window_bytes / SizeOf(buffers_[*source].type));
      for (int64_t first = 0; first < count; first += step)
        AddJob({launches, {}, {{first, std::min(step, count - first)}}}, scratch);
    }
  }

 private:
  bool IsLarge(int id) const { return buffers_[id].IsFixed() && buffers_[id].Bytes() >= kOwnBlockBytes; }

  // The large tensors for whose blocks some kernel has no more arguments.
  std::set<int> CrowdedOut() {
    std::set<int> crowded;
    for (const auto* phase : {&uses_.prepare, &uses_.run}) {
      for (const KernelWriter* kernel : *phase) {
        size_t count = 0;
        for (const KernelWriter::Use& use : kernel->Uses()) {
          if (IsLarge(use.buffer) && ++count > MaxWeightBlocks(device_))
            crowded.insert(contents_.Original(use.buffer));
        }
      }
    }
    return crowded;
  }

  // The launches that compute something new, grouped so that no prepared buffer is used by two groups.
  std::vector<std::vector<size_t>> FormJobs() {
    std::vector<size_t> leaders(uses_.prepare.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    const auto leader_of = [&](size_t launch) {
      while (leaders[launch] != launch) launch = leaders[launch] = leaders[leaders[launch]];
      return launch;
    };
    std::vector<size_t> needed;
    std::map<int, size_t> first_users;
    for (size_t launch = 0; launch < uses_.prepare.size(); ++launch) {
      bool is_new = false;
      for (const KernelWriter::Use& use : uses_.prepare[launch]->Uses()) {
        if (use.writes && contents_.Original(use.buffer) == use.buffer) is_new = true;
      }
      if (!is_new) continue;
      needed.push_back(launch);
      for (const KernelWriter::Use& use : uses_.prepare[launch]->Uses()) {
        if (buffers_[use.buffer].kind != Buffer::Kind::kPrepared) continue;
        leaders[leader_of(launch)] =
            leader_of(first_users.emplace(contents_.Original(use.buffer), launch).first->second);
      }
    }
    std::map<size_t, std::vector<size_t>> by_leader;
    for (const size_t launch : needed) by_leader[leader_of(launch)].push_back(launch);
    std::vector<std::vector<size_t>> jobs;
    for (auto& [leader, launches] : by_leader) jobs.push_back(std::move(launches));
    return jobs;
  }

  // In `filler`, or else in a block of its own.
  void Keep(int id, BlockFiller* filler) {
    const size_t bytes = CheckedBytes(buffers_[id], device_);
    const Location location = filler != nullptr
                                  ? filler->Append(bytes)
                                  : BlockFiller(Block::Role::kWeights, device_, plan_).Append(bytes);
    kept_[id] = location;
    Block& block = plan_.blocks[location.block];
    block.contents = Chain(block.contents, contents_.Of(id));
    if (!buffers_[id].data) return;
    // An upload is a job by itself, ahead of all that may read it.
    block.jobs.push_back(placement_.jobs.size());
    plan_.uploads.push_back(
        {location.block, location.offset, bytes, buffers_[id].data, placement_.jobs.size()});
    placement_.jobs.emplace_back();
  }

  void AddJob(PrepareJob unplaced, BlockFiller& scratch) {
    const size_t number = placement_.jobs.size();
    PrepareJob& job = placement_.jobs.emplace_back(std::move(unplaced));
    scratch.Rewind();
    for (const size_t launch : job.launches) {
      for (const KernelWriter::Use& use : uses_.prepare[launch]->Uses()) {
        const int id = contents_.Original(use.buffer);
        if (const auto kept = kept_.find(id); kept != kept_.end()) {
          job.locations[id] = kept->second;
          if (use.writes) plan_.blocks[kept->second.block].jobs.push_back(number);
        } else if (!job.locations.contains(id)) {
          Buffer buffer = buffers_[id];
          if (job.window && buffer.data) {
            const Buffer& source = buffers_[use.buffer];
            const auto* start =
                static_cast<const std::byte*>(buffer.data.get()) + BytesOf(source.type, job.window->first);
            buffer = {{job.window->second}, source.type, buffer.kind, {buffer.data, start}};
          }
          const Location location = job.locations[id] = scratch.Append(CheckedBytes(buffer, device_));
          if (buffer.data)
            plan_.uploads.push_back({location.block, location.offset, buffer.Bytes(), buffer.data, number});
        }
        job.locations[use.buffer] = job.locations.at(id);
      }
    }
  }

  const Buffers& buffers_;
  const BufferUses& uses_;
  const DeviceProfile& device_;
  Plan& plan_;
  Placement& placement_;
  Contents contents_;
  // The originals that the run phase reads.
  std::map<int, Location> kept_;
};

}  // namespace

void PlaceWeights(const Buffers& buffers, const BufferUses& uses, const DeviceProfile& device, Plan& plan,
                  Placement& placement) {
  WeightPlacer(buffers, uses, device, plan, placement).Run();
}

}  // namespace clfuse
