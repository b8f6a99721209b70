#include "runtime/executable.hpp"

#include <algorithm>

#include "runtime/opencl.hpp"
#include "support/stopwatch.hpp"

namespace clfuse {

struct Executable::Step {
  struct LiveArgument {
    cl_uint index;
    cl_uint value;
  };

  cl::Kernel kernel;
  size_t items = 0;
  size_t group_size = 0;
  std::vector<LiveArgument> live_arguments{};
};

struct Executable::Slot {
  struct Argument {
    size_t step;
    cl_uint index;
    // Of an offset: from the start of the tensor.
    cl_uint bytes = 0;
  };

  Block block;
  std::shared_ptr<DeviceBuffer> owned;
  // Whether `owned` came filled from the store.
  bool is_shared = false;
  // Of an input or output, only during a run.
  DeviceBuffer* buffer = nullptr;
  // The buffer that `arguments` were last set to.
  uint64_t serial = 0;
  // The start that `offsets` were last set for.
  std::optional<cl_uint> start = 0;
  // Those of the run phase that take the buffer, and an offset into it.
  std::vector<Argument> arguments;
  std::vector<Argument> offsets;

  DeviceAccess RunAccess() const {
    if (block.role == Block::Role::kOutput) return DeviceAccess::kWrite;
    return IsWorkspace() ? DeviceAccess::kReadWrite : DeviceAccess::kRead;
  }
  bool IsWorkspace() const {
    return block.role == Block::Role::kArena || block.role == Block::Role::kCounter;
  }
};

Executable::Executable(const Plan& plan, const Programs& programs, std::shared_ptr<Queue> queue,
                       Allocator& allocator, const Options& options, WeightStore* weights)
    : queue_(std::move(queue)),
      flush_interval_(static_cast<size_t>(options.flush_interval)),
      inputs_(plan.inputs),
      outputs_(plan.outputs) {
  const std::set<size_t> jobs = Allocate(plan, allocator, weights);
  for (const Block& block : plan.blocks) {
    if (options.poison && block.bytes > poison_.size()) poison_.resize(block.bytes, 0xFF);
  }
  for (const Launch& launch : plan.run) {
    cl_uint index = 0;
    for (const size_t block : launch.blocks) slots_.at(block).arguments.push_back({steps_.size(), index++});
    for (const auto [scalar, block] : launch.offsets) {
      slots_.at(block).offsets.push_back(
          {steps_.size(), index + static_cast<cl_uint>(scalar), launch.scalars.at(scalar)});
    }
    steps_.push_back(MakeStep(plan, launch, programs));
  }
  Prepare(plan, programs, jobs);

  if (weights == nullptr) return;
  weights->ForgetUnused();
  for (const Slot& slot : slots_) {
    if (slot.block.role == Block::Role::kWeights) weights->Add(slot.block.contents, slot.owned);
  }
}

std::set<size_t> Executable::Allocate(const Plan& plan, Allocator& allocator, const WeightStore* weights) {
  std::set<size_t> jobs;
  const auto allocate = [&](Slot& slot) {
    slot.owned = allocator.Allocate(std::max<size_t>(slot.block.bytes, 1), Allocator::Usage::kDevice);
    jobs.insert(slot.block.jobs.begin(), slot.block.jobs.end());
  };
  for (const Block& block : plan.blocks) {
    Slot& slot = slots_.emplace_back(Slot{.block = block});
    if (block.role == Block::Role::kWeights && weights != nullptr) slot.owned = weights->Find(block.contents);
    slot.is_shared = slot.owned != nullptr;
    if (slot.IsWorkspace() || (block.role == Block::Role::kWeights && !slot.is_shared)) allocate(slot);
  }
  for (Slot& slot : slots_) {
    if (slot.block.role == Block::Role::kPreparation && !jobs.empty()) allocate(slot);
    slot.buffer = slot.owned.get();
  }
  return jobs;
}

Executable::~Executable() { queue_->Drain(); }

Executable::Step Executable::MakeStep(const Plan& plan, const Launch& launch,
                                      const Programs& programs) const {
  Step step{programs.CreateKernel(plan, launch.kernel), launch.groups * launch.group_size, launch.group_size};
  cl_uint index = 0;
  for (const size_t block : launch.blocks) {
    if (const auto& owned = slots_.at(block).owned)
      Check(step.kernel.setArg(index, owned->Memory()), "binding a buffer");
    ++index;
  }
  for (const Launch::LiveScalar& live : launch.live_scalars)
    step.live_arguments.push_back(
        {index + static_cast<cl_uint>(live.scalar), launch.scalars.at(live.scalar)});
  for (const uint32_t scalar : launch.scalars) Check(step.kernel.setArg(index++, scalar), "binding a scalar");
  return step;
}

void Executable::Prepare(const Plan& plan, const Programs& programs, const std::set<size_t>& jobs) {
  static constexpr cl_uint kZero = 0;
  for (const Slot& slot : slots_) {
    if (!slot.owned) continue;
    slot.owned->BeginUse(DeviceAccess::kReadWrite);
    if (!poison_.empty() && !slot.is_shared) slot.owned->Write(0, poison_.data(), slot.block.bytes);
    if (slot.block.role == Block::Role::kCounter) slot.owned->Write(0, &kZero, sizeof kZero);
  }
  // The queue is in order, so a job may overwrite what the one before it has read.
  std::vector<Step> steps;
  auto upload = plan.uploads.begin();
  auto launch = plan.prepare.begin();
  for (const size_t job : jobs) {
    for (; upload != plan.uploads.end() && upload->job <= job; ++upload) {
      if (upload->job == job)
        slots_.at(upload->block).owned->Write(upload->offset, upload->data.get(), upload->bytes);
    }
    for (; launch != plan.prepare.end() && launch->job <= job; ++launch) {
      if (launch->job == job) Enqueue(steps.emplace_back(MakeStep(plan, *launch, programs)));
    }
  }
  for (const Slot& slot : slots_) {
    if (slot.owned) slot.owned->EndUse(DeviceAccess::kReadWrite);
  }
  queue_->Wait();

  steps.clear();
  for (Slot& slot : slots_) {
    if (slot.block.role == Block::Role::kPreparation) slot = {.block = slot.block};
  }
}

void Executable::Bind(const std::vector<size_t>& blocks, Buffers buffers) {
  if (buffers.size() != blocks.size())
    Fail("a run was given {} tensors for {} slots", buffers.size(), blocks.size());
  for (size_t i = 0; i < blocks.size(); ++i) {
    Slot& slot = slots_[blocks[i]];
    slot.buffer = buffers[i];
    if (slot.serial == slot.buffer->Serial()) continue;
    if (!slot.block.has_lengths && slot.buffer->Bytes() < slot.block.bytes) {
      Fail("a buffer of {} bytes was given for a tensor of {}", slot.buffer->Bytes(), slot.block.bytes);
    }
    const auto start = static_cast<cl_uint>(slot.buffer->Start());
    if (start % SizeOf(slot.block.type) != 0)
      Fail("a tensor of {} cannot start at byte {}", NameOf(slot.block.type), start);
    slot.serial = 0;
    if (start != slot.start) {
      slot.start.reset();
      for (const auto [step, index, bytes] : slot.offsets)
        Check(steps_[step].kernel.setArg(index, start + bytes), "binding an offset");
      slot.start = start;
    }
    for (const Slot::Argument& argument : slot.arguments) {
      Check(steps_[argument.step].kernel.setArg(argument.index, slot.buffer->Memory()),
            "binding an input or output");
    }
    slot.serial = slot.buffer->Serial();
  }
}

void Executable::Enqueue(const Step& step, cl::Event* event) {
  cl::Event* const checked = queue_->NextEvent();
  Check(queue_->Commands().enqueueNDRangeKernel(step.kernel, cl::NullRange, step.items, step.group_size,
                                                nullptr, event != nullptr ? event : checked),
        "launching a kernel");
  if (event != nullptr && checked != nullptr) *checked = *event;
}

void Executable::Submit(Buffers inputs, Buffers outputs, size_t repeats, const Launcher& launch) try {
  Bind(inputs_, inputs);
  Bind(outputs_, outputs);
  for (const Slot& slot : slots_) {
    if (slot.arguments.empty()) continue;
    slot.buffer->BeginUse(slot.RunAccess());
    // A write from the host would hold up launches that are timed back to back.
    if (repeats == 1 && !poison_.empty() && slot.RunAccess() != DeviceAccess::kRead &&
        slot.block.role != Block::Role::kCounter)
      slot.buffer->Write(0, poison_.data(), std::min(slot.block.bytes, slot.buffer->Bytes()));
  }
  for (size_t round = 0; round < repeats; ++round) {
    for (size_t i = 0; i < steps_.size(); ++i) {
      launch(steps_[i]);
      if (flush_interval_ > 0 && (i + 1) % flush_interval_ == 0)
        Check(queue_->Commands().flush(), "flushing");
    }
  }
  for (const Slot& slot : slots_) {
    if (!slot.arguments.empty()) slot.buffer->EndUse(slot.RunAccess());
  }
} catch (...) {
  queue_->Drain();  // The caller may free its memory as soon as it hears of the failure.
  throw;
}

void Executable::Run(Buffers inputs, Buffers outputs) {
  Submit(inputs, outputs, 1, [this](const Step& step) { Enqueue(step); });
}

void Executable::SetLiveCounts(std::span<const size_t> counts) {
  auto next = counts.begin();
  for (Step& step : steps_) {
    step.items = *next++ * step.group_size;
    for (Step::LiveArgument& argument : step.live_arguments) {
      const auto value = static_cast<cl_uint>(*next++);
      if (value != argument.value) Check(step.kernel.setArg(argument.index, value), "binding a scalar");
      argument.value = value;
    }
  }
}

void Executable::Repeat(Buffers inputs, Buffers outputs, size_t repeats) {
  Submit(inputs, outputs, repeats, [this](const Step& step) { Enqueue(step); });
  queue_->Wait();
}

std::vector<LaunchTime> Executable::TimeByDevice(Buffers inputs, Buffers outputs, size_t repeats) {
  std::vector<cl::Event> events;
  events.reserve(repeats * steps_.size());
  Submit(inputs, outputs, repeats, [&](const Step& step) { Enqueue(step, &events.emplace_back()); });
  queue_->Wait();

  const auto nanoseconds = [](const cl::Event& event, cl_profiling_info moment) {
    cl_ulong time = 0;
    Check(event.getProfilingInfo(moment, &time), "reading a kernel's time");
    return static_cast<int64_t>(time);
  };
  std::vector<LaunchTime> times;
  int64_t origin = 0;
  for (const cl::Event& event : events) {
    const int64_t start = nanoseconds(event, CL_PROFILING_COMMAND_START);
    const int64_t end = nanoseconds(event, CL_PROFILING_COMMAND_END);
    if (times.empty()) origin = start;
    times.push_back({static_cast<double>(start - origin) / 1e3, static_cast<double>(end - start) / 1e3});
  }
  return times;
}

std::vector<LaunchTime> Executable::TimeByHost(Buffers inputs, Buffers outputs, size_t repeats) {
  const Stopwatch stopwatch;
  std::vector<LaunchTime> times;
  Submit(inputs, outputs, repeats, [&](const Step& step) {
    queue_->Wait();
    const double start = stopwatch.Microseconds();
    Enqueue(step);
    queue_->Wait();
    times.push_back({start, stopwatch.Microseconds() - start});
  });
  queue_->Wait();
  return times;
}

std::vector<std::vector<LaunchTime>> Executable::Time(Buffers inputs, Buffers outputs, size_t repeats) {
  const std::vector<LaunchTime> times =
      queue_->Profiles() ? TimeByDevice(inputs, outputs, repeats) : TimeByHost(inputs, outputs, repeats);
  std::vector<std::vector<LaunchTime>> rounds(repeats);
  for (size_t i = 0; i < times.size(); ++i) {
    const double origin = times[i - i % steps_.size()].start;
    rounds[i / steps_.size()].push_back({times[i].start - origin, times[i].duration});
  }
  return rounds;
}

}  // namespace clfuse
