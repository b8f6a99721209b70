#include "session/instance.hpp"

#include <algorithm>

#include "session/half_precision.hpp"
#include "session/large_stack.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace clfuse {
namespace {

template <typename HostTensor>
void CheckSizes(std::span<const HostTensor> tensors, const std::vector<size_t>& bytes,
                std::string_view kind) {
  if (tensors.size() != bytes.size())
    Fail("a run was given {} {}s for {}", tensors.size(), kind, bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (tensors[i].bytes != bytes[i]) Fail("{} {} has {} bytes, not {}", kind, i, tensors[i].bytes, bytes[i]);
    if (tensors[i].data == nullptr && bytes[i] > 0) Fail("{} {} has no memory", kind, i);
  }
}

}  // namespace

Instance::Instance(std::shared_ptr<Model> model, const ir::Graph& graph, std::any host_notes)
    : model_(std::move(model)), host_notes_(std::move(host_notes)) {
  const std::lock_guard lock(model_->load_mutex_);
  const size_t built_before = model_->programs_.BuiltFromSource();
  Plan plan;
  RunOnLargeStack([&] {
    const bool half = model_->options_.precision == Precision::kHalf;
    plan = half ? model_->CompileAndBuild(WithHalfPrecision(graph)) : model_->CompileAndBuild(graph);
  });

  for (const int output : graph.Outputs()) output_shapes_.push_back(graph.Tensors()[output].shape);
  for (const size_t block : plan.inputs) input_bytes_.push_back(plan.blocks[block].bytes);
  for (const size_t block : plan.outputs) output_bytes_.push_back(plan.blocks[block].bytes);
  arena_bytes_ = SharedArena::Detach(plan);
  if (model_->options_.kernel_profiling) {
    for (const Launch& launch : plan.run) launch_names_.push_back(Join(launch.layers, " + "));
  }

  // On the caller's thread, like every other call of the application's allocator.
  Prepare(plan, model_->programs_.BuiltFromSource() > built_before);
  Log(LogLevel::kInfo, "loaded {} layers as {} launches", graph.Layers().size(), plan.run.size());
  report_key_ = model_->AddToReport(graph, std::move(plan));
}

Instance::~Instance() {
  const auto lock = model_->LockQueue();
  executable_.reset();
  staging_ = {};
}

void Instance::Prepare(const Plan& plan, bool has_new_kernels) {
  const auto lock = model_->LockQueue();
  auto executable =
      std::make_unique<Executable>(plan, model_->programs_, model_->queue_, model_->memory_->GetAllocator(),
                                   model_->options_, &model_->weights_);
  model_->arena_.Reserve(arena_bytes_);
  // Drivers finish compiling a kernel at its first launch, and that time belongs to the load.
  if (has_new_kernels) {
    const Tensors tensors = AllocateTensors(Allocator::Usage::kDevice);
    executable->Run(InputsOf(tensors), WithArena(OutputsOf(tensors)));
    model_->queue_->Wait();
  }
  executable_ = std::move(executable);
}

Instance::Tensors Instance::AllocateTensors(Allocator::Usage usage) const {
  Tensors tensors;
  for (const std::vector<size_t>* sizes : {&input_bytes_, &output_bytes_}) {
    for (const size_t bytes : *sizes) {
      tensors.owned.push_back(model_->memory_->GetAllocator().Allocate(std::max<size_t>(bytes, 1), usage));
      tensors.buffers.push_back(tensors.owned.back().get());
    }
  }
  return tensors;
}

Executable::Buffers Instance::InputsOf(const Tensors& tensors) const {
  return std::span(tensors.buffers).first(input_bytes_.size());
}

Executable::Buffers Instance::OutputsOf(const Tensors& tensors) const {
  return std::span(tensors.buffers).last(output_bytes_.size());
}

Executable::Buffers Instance::WithArena(Executable::Buffers outputs) {
  if (outputs.size() != output_bytes_.size())
    Fail("a run was given {} outputs for {}", outputs.size(), output_bytes_.size());
  written_.assign(outputs.begin(), outputs.end());
  for (const auto& block : model_->arena_.Reserve(arena_bytes_)) written_.push_back(block.get());
  return written_;
}

std::vector<LaunchTime> Instance::Enqueue(Executable::Buffers inputs, Executable::Buffers outputs) {
  const auto lock = model_->LockQueue();
  if (!model_->options_.kernel_profiling) {
    executable_->Run(inputs, WithArena(outputs));
    return {};
  }
  std::vector<LaunchTime> times = std::move(executable_->Time(inputs, WithArena(outputs)).front());
  model_->RecordTimes(report_key_, times);
  return times;
}

std::vector<LaunchTime> Instance::Run(std::span<const HostInput> inputs,
                                      std::span<const HostOutput> outputs) {
  CheckSizes(inputs, input_bytes_, "input");
  CheckSizes(outputs, output_bytes_, "output");
  const auto lock = model_->LockQueue();
  if (staging_.owned.empty()) staging_ = AllocateTensors(Allocator::Usage::kTransfer);

  model_->queue_->Wait();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].bytes > 0) staging_.owned[i]->CopyFrom(inputs[i].data);
  }
  std::vector<LaunchTime> times = Enqueue(InputsOf(staging_), OutputsOf(staging_));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].bytes > 0) staging_.owned[inputs.size() + i]->CopyTo(outputs[i].data);
  }
  return times;
}

}  // namespace clfuse
