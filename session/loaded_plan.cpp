#include "session/loaded_plan.hpp"

#include <algorithm>

#include "compiler/ir/rewrite.hpp"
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

void CheckRoom(Executable::Buffers buffers, const std::vector<size_t>& bytes, std::string_view kind) {
  if (buffers.size() != bytes.size())
    Fail("a run was given {} {}s for {}", buffers.size(), kind, bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (buffers[i]->Bytes() < bytes[i])
      Fail("a buffer of {} bytes was given for a tensor of {}", buffers[i]->Bytes(), bytes[i]);
  }
}

}  // namespace

LoadedPlan::LoadedPlan(std::shared_ptr<Model> model, const ir::Graph& graph, WarmUp warm_up)
    : model_(std::move(model)) {
  const std::lock_guard lock(model_->load_mutex_);
  const size_t built_before = model_->programs_.BuiltFromSource();
  Plan plan;
  RunOnLargeStack([&] {
    const bool half = model_->options_.precision == Precision::kHalf;
    plan = half ? model_->CompileAndBuild(WithHalfPrecision(graph)) : model_->CompileAndBuild(graph);
  });

  const auto port = [&](int id) {
    const ir::TensorNode& tensor = graph.Tensors()[static_cast<size_t>(id)];
    return Port{tensor.type,
                tensor.lengths.empty() ? ir::Index(tensor.shape.begin(), tensor.shape.end()) : tensor.lengths,
                BytesOf(tensor.type, ir::ElementCount(tensor.shape))};
  };
  std::ranges::transform(graph.Inputs(), std::back_inserter(inputs_), port);
  std::ranges::transform(graph.Outputs(), std::back_inserter(outputs_), port);
  if (graph.SizesInput()) {
    // Kernels clamp each to its largest, which is what all groups and the first launch need.
    sizes_.resize(inputs_.back().most_bytes / sizeof(int32_t), INT32_MAX);
    inputs_.pop_back();
    for (const Launch& launch : plan.run) {
      live_counts_.push_back(launch.live_groups.value_or(launch.groups));
      for (const Launch::LiveScalar& live : launch.live_scalars) live_counts_.push_back(live.value);
    }
  }
  arena_bytes_ = SharedArena::Detach(plan);
  if (model_->options_.kernel_profiling) {
    for (const Launch& launch : plan.run) launch_names_.push_back(Join(launch.layers, " + "));
  }

  const bool has_new_kernels = model_->programs_.BuiltFromSource() > built_before;
  if (has_new_kernels && warm_up == WarmUp::kOnQueueAside) WarmUpAside(plan);
  // On the caller's thread, like every other call of the application's allocator.
  Prepare(plan, has_new_kernels && warm_up == WarmUp::kOnModelQueue);
  Log(LogLevel::kInfo, "loaded {} layers as {} launches", graph.Layers().size(), plan.run.size());
  report_key_ = model_->AddToReport(graph, std::move(plan));
}

LoadedPlan::~LoadedPlan() {
  const auto lock = model_->LockQueue();
  executable_.reset();
  sizes_buffer_.reset();
  staging_ = {};
}

void LoadedPlan::WarmUpAside(const Plan& plan) const {
  const auto queue = std::make_shared<Queue>(model_->device_, model_->options_);
  const std::unique_ptr<Allocator> allocator = MakeDeviceAllocator(queue, model_->options_);
  Tensors tensors;
  for (const std::vector<size_t>* blocks : {&plan.inputs, &plan.outputs}) {
    for (const size_t block : *blocks) {
      tensors.owned.push_back(allocator->Allocate(plan.blocks[block].bytes, Allocator::Usage::kDevice));
      tensors.buffers.push_back(tensors.owned.back().get());
    }
  }
  const std::span buffers(tensors.buffers);
  Executable(plan, model_->programs_, queue, *allocator, model_->options_)
      .Repeat(buffers.first(plan.inputs.size()), buffers.last(plan.outputs.size()), 1);
}

void LoadedPlan::Prepare(const Plan& plan, bool warms_up) {
  const auto lock = model_->LockQueue();
  try {
    Allocator& allocator = model_->memory_->GetAllocator();
    executable_ = std::make_unique<Executable>(plan, model_->programs_, model_->queue_, allocator,
                                               model_->options_, &model_->weights_);
    model_->arena_.Reserve(arena_bytes_);
    if (!sizes_.empty()) {
      sizes_buffer_ = allocator.Allocate(sizes_.size() * sizeof(int32_t), Allocator::Usage::kDevice);
      UploadSizes(sizes_);
    }
    // Drivers finish compiling a kernel at its first launch, and that time belongs to the load.
    if (warms_up) {
      const Tensors tensors = AllocateTensors(Allocator::Usage::kDevice);
      executable_->Run(WithSizes(InputsOf(tensors)), WithArena(OutputsOf(tensors)));
      model_->queue_->Wait();
    }
  } catch (...) {
    executable_.reset();  // While the lock is held.
    sizes_buffer_.reset();
    throw;
  }
}

LoadedPlan::Extents LoadedPlan::Measure(Sizes sizes) const {
  // The layers of a model repeat few distinct sizes.
  ir::ExprMap<int64_t> known;
  const auto evaluate = [&](const ir::Expr& expr) {
    if (expr->op == ir::Op::kLiteral) return expr->number;
    const auto [entry, is_new] = known.try_emplace(expr->digest);
    if (is_new) entry->second = EvaluateSize(expr, sizes);
    return entry->second;
  };
  const auto shape_of = [&](const Port& port) {
    ir::Shape shape(port.lengths.size());
    std::ranges::transform(port.lengths, shape.begin(), evaluate);
    return shape;
  };
  Extents extents;
  for (const Port& input : inputs_)
    extents.input_bytes.push_back(BytesOf(input.type, ir::ElementCount(shape_of(input))));
  for (const Port& output : outputs_) {
    const ir::Shape& shape = extents.output_shapes.emplace_back(shape_of(output));
    extents.output_bytes.push_back(BytesOf(output.type, ir::ElementCount(shape)));
  }
  for (const ir::Expr& count : live_counts_)
    extents.live_counts.push_back(static_cast<size_t>(evaluate(count)));
  extents.sizes = std::move(sizes);
  return extents;
}

LoadedPlan::Tensors LoadedPlan::AllocateTensors(Allocator::Usage usage) const {
  Tensors tensors;
  for (const std::vector<Port>* ports : {&inputs_, &outputs_}) {
    for (const Port& port : *ports) {
      tensors.owned.push_back(
          model_->memory_->GetAllocator().Allocate(std::max<size_t>(port.most_bytes, 1), usage));
      tensors.buffers.push_back(tensors.owned.back().get());
    }
  }
  return tensors;
}

Executable::Buffers LoadedPlan::InputsOf(const Tensors& tensors) const {
  return std::span(tensors.buffers).first(inputs_.size());
}

Executable::Buffers LoadedPlan::OutputsOf(const Tensors& tensors) const {
  return std::span(tensors.buffers).last(outputs_.size());
}

void LoadedPlan::UploadSizes(const Sizes& sizes) try {
  // An upload reads its source until the next wait.
  constexpr size_t kMostUploads = 64;
  if (uploads_.size() == kMostUploads) {
    model_->queue_->Wait();
    uploads_.clear();
  }
  sizes_ = sizes;
  sizes_buffer_->BeginUse(DeviceAccess::kReadWrite);
  sizes_buffer_->Write(0, uploads_.emplace_back(sizes).data(), sizes_buffer_->Bytes());
  sizes_buffer_->EndUse(DeviceAccess::kReadWrite);
} catch (...) {
  sizes_.clear();
  throw;
}

Executable::Buffers LoadedPlan::WithSizes(Executable::Buffers inputs) {
  if (!sizes_buffer_) return inputs;
  read_.assign(inputs.begin(), inputs.end());
  read_.push_back(sizes_buffer_.get());
  return read_;
}

Executable::Buffers LoadedPlan::WithArena(Executable::Buffers outputs) {
  written_.assign(outputs.begin(), outputs.end());
  for (const auto& block : model_->arena_.Reserve(arena_bytes_)) written_.push_back(block.get());
  return written_;
}

std::vector<LaunchTime> LoadedPlan::Enqueue(const Extents& extents, Executable::Buffers inputs,
                                            Executable::Buffers outputs) {
  CheckRoom(inputs, extents.input_bytes, "input");
  CheckRoom(outputs, extents.output_bytes, "output");
  const auto lock = model_->LockQueue();
  if (sizes_buffer_) {
    if (sizes_ != extents.sizes) UploadSizes(extents.sizes);
    executable_->SetLiveCounts(extents.live_counts);
  }
  if (!model_->options_.kernel_profiling) {
    executable_->Run(WithSizes(inputs), WithArena(outputs));
    return {};
  }
  std::vector<LaunchTime> times = std::move(executable_->Time(WithSizes(inputs), WithArena(outputs)).front());
  model_->RecordTimes(report_key_, times);
  return times;
}

std::vector<LaunchTime> LoadedPlan::Run(const Extents& extents, std::span<const HostInput> inputs,
                                        std::span<const HostOutput> outputs) {
  CheckSizes(inputs, extents.input_bytes, "input");
  CheckSizes(outputs, extents.output_bytes, "output");
  const auto lock = model_->LockQueue();
  if (staging_.owned.empty()) staging_ = AllocateTensors(Allocator::Usage::kTransfer);

  model_->queue_->Wait();
  if (sizes_buffer_) {
    for (size_t i = 0; i < staging_.owned.size(); ++i) {
      const size_t bytes = i < inputs.size() ? inputs[i].bytes : outputs[i - inputs.size()].bytes;
      staging_.owned[i]->Resize(std::max<size_t>(bytes, 1));
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].bytes > 0) staging_.owned[i]->CopyFrom(inputs[i].data);
  }
  std::vector<LaunchTime> times = Enqueue(extents, InputsOf(staging_), OutputsOf(staging_));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].bytes > 0) staging_.owned[inputs.size() + i]->CopyTo(outputs[i].data);
  }
  return times;
}

}  // namespace clfuse
