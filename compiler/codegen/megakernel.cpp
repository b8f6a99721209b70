#include "compiler/codegen/megakernel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/skeleton.hpp"
#include "compiler/kernels/megakernel.cl.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace clfuse {
namespace {

class MegakernelWriter {
 public:
  MegakernelWriter(std::span<const RoutineLaunch> members, const std::vector<Block>& blocks, size_t counter)
      : launch_{.blocks = {counter}, .groups = 0}, kernel_{.parameters = {"__global uint* finished"}} {
    for (const RoutineLaunch& member : members) AddBlocks(member.launch, blocks);
    for (const RoutineLaunch& member : members) {
      auto shared = std::ranges::find(routines_, member.alone.name, &SharedRoutine::name);
      if (shared == routines_.end()) shared = routines_.insert(shared, {member.alone.name, &member.routine});
      shared->members.push_back(group_counts_.size());
      shared->arguments.push_back(Pass(member.launch));
      AddGroups(member.launch);
      AddToReport(member.launch);
    }
    kernel_.group_size = static_cast<int>(launch_.group_size);
  }

  std::pair<Kernel, Launch> Finish() {
    std::string functions;
    std::string prefetch_calls;
    std::string calls;
    for (const SharedRoutine& shared : routines_) {
      const Blanks blanks = BlanksOf(shared);
      functions += blanks.Fill(Section(kernels::kMegakernel, "routine"));
      prefetch_calls += blanks.Fill(Section(kernels::kMegakernel, "prefetch_call"));
      calls += blanks.Fill(Section(kernels::kMegakernel, "call"));
    }
    std::string starts;
    for (size_t i = 0; i < group_counts_.size(); ++i)
      starts += fmt::format("const uint start{} = start{} + {};\n", i + 1, i, group_counts_[i]);
    std::string member = "0";
    std::string first = "0";
    std::string first_before = "0";
    for (size_t i = 1; i < group_counts_.size(); ++i) {
      member += fmt::format(" + (launched_group >= start{})", i);
      first = fmt::format("member == {0} ? start{0} : {1}", i, first);
      first_before = fmt::format("member == {} ? start{} : {}", i, i - 1, first_before);
    }
    Blanks blanks;
    blanks.Set("later_starts", starts)
        .Set("MEMBER", member)
        .Set("FIRST", first)
        .Set("FIRST_BEFORE", first_before);
    blanks.Set("LAST_MEMBER", std::ssize(group_counts_) - 1);
    blanks.Set("GROUPS", fmt::format("start{}", group_counts_.size()));
    blanks.Set("prefetch_calls", prefetch_calls).Set("calls", calls);
    kernel_.body = blanks.Fill(Section(kernels::kMegakernel, "kernel"));
    kernel_.arrays = {memory_};

    Kernel kernel = kernel_.AsKernel();
    kernel.source.insert(0, functions);
    return {std::move(kernel), std::move(launch_)};
  }

 private:
  struct SharedRoutine {
    std::string name;
    const Routine* routine;
    // The members that run it, and the arguments of each.
    std::vector<size_t> members{};
    std::vector<std::vector<std::string>> arguments{};

    std::string ArgumentAt(size_t place) const {
      std::string text = arguments[0][place];
      for (size_t i = 1; i < members.size(); ++i) {
        if (arguments[i][place] != arguments[0][place])
          text = fmt::format("member == {} ? {} : {}", members[i], arguments[i][place], text);
      }
      return text;
    }
  };

  // Only weights are sure to stay as they are while the kernel runs.
  void AddBlocks(const Launch& member, const std::vector<Block>& blocks) {
    for (const size_t block : member.blocks) {
      if (std::ranges::count(launch_.blocks, block) > 0) continue;
      const char* const type = blocks[block].role == Block::Role::kWeights ? "const char* restrict" : "char*";
      kernel_.parameters.push_back(fmt::format("__global {} block{}", type, launch_.blocks.size()));
      launch_.blocks.push_back(block);
    }
  }

  // Makes the member's scalars the kernel's, and returns its arguments.
  std::vector<std::string> Pass(const Launch& member) {
    std::vector<std::string> arguments;
    for (const size_t block : member.blocks)
      arguments.push_back(
          fmt::format("block{}", std::ranges::find(launch_.blocks, block) - launch_.blocks.begin()));
    for (const auto [scalar, block] : member.offsets)
      launch_.offsets.push_back({launch_.scalars.size() + scalar, block});
    for (const uint32_t scalar : member.scalars) arguments.push_back(AddScalar(scalar));
    return arguments;
  }

  // Returns its name.
  std::string AddScalar(uint32_t value) {
    std::string name = fmt::format("a{}", launch_.scalars.size());
    kernel_.parameters.push_back("uint " + name);
    launch_.scalars.push_back(value);
    return name;
  }

  // Where sizes decide how many a member has, the kernel takes that number as an argument.
  void AddGroups(const Launch& member) {
    if (member.live_groups || launch_.live_groups)
      launch_.live_groups =
          launch_.live_groups.value_or(launch_.groups) + member.live_groups.value_or(member.groups);
    if (member.live_groups) launch_.live_scalars.push_back({launch_.scalars.size(), *member.live_groups});
    group_counts_.push_back(member.live_groups ? AddScalar(static_cast<uint32_t>(member.groups))
                                               : std::to_string(member.groups));
    launch_.groups += member.groups;
    launch_.group_size = std::max(launch_.group_size, member.group_size);
  }

  void AddToReport(const Launch& member) {
    launch_.schedule += (launch_.schedule.empty() ? "" : " > ") + member.schedule;
    for (const std::string& layer : member.layers) {
      if (std::ranges::count(launch_.layers, layer) == 0) launch_.layers.push_back(layer);
    }
    std::ranges::copy(member.results, std::back_inserter(launch_.results));
    launch_.flops += member.flops;
    launch_.bytes += member.bytes;
  }

  // All routines have their arrays in the same memory.
  std::string PlaceArrays(const Routine& routine) {
    std::string pointers;
    int64_t offset = 0;
    for (const Routine::LocalArray& array : routine.arrays) {
      offset = RoundUp(offset, array.alignment);
      pointers += fmt::format("__local {0}* const {1} = (__local {0}*)(memory + {2});\n", array.type,
                              array.name, offset / 4);
      offset += array.bytes;
      memory_.alignment = std::max(memory_.alignment, array.alignment);
    }
    memory_.elements = std::max(memory_.elements, CeilDiv(offset, 4));
    return pointers;
  }

  // A routine becomes a function, which keeps the meaning of `restrict` to its own work.
  Blanks BlanksOf(const SharedRoutine& shared) {
    const Routine& routine = *shared.routine;
    std::vector<std::string> arguments;
    for (size_t i = 0; i < routine.parameters.size(); ++i) arguments.push_back(shared.ArgumentAt(i));

    Blanks blanks;
    blanks.Set("NAME", "run_" + shared.name).Set("PARAMETERS", Join(routine.parameters, ", "));
    blanks.Set("arrays", PlaceArrays(routine)).Set("opening", routine.opening);
    blanks.Set("prefetches", routine.prefetches).Set("body", routine.body);
    blanks.Set("IS_CALLED", fmt::format("member == {}", fmt::join(shared.members, " || member == ")));
    blanks.Set("ARGUMENTS", Join(arguments, ", "));
    blanks.Set("GROUP_SIZE", routine.group_size)
        .Set("HAS_SPARE_ITEMS", routine.group_size < kernel_.group_size ? 1 : 0);
    return blanks;
  }

  Launch launch_;
  Routine kernel_;
  Routine::LocalArray memory_{"uint", "memory", 1};
  std::vector<SharedRoutine> routines_;
  // Of each member, as text.
  std::vector<std::string> group_counts_;
};

}  // namespace

std::pair<Kernel, Launch> JoinIntoMegakernel(std::span<const RoutineLaunch> members,
                                             const std::vector<Block>& blocks, size_t counter) {
  return MegakernelWriter(members, blocks, counter).Finish();
}

}  // namespace clfuse
