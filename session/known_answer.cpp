#include "session/known_answer.hpp"

#include "compiler/ir/interpreter.hpp"
#include "runtime/executable.hpp"

namespace clfuse {

TensorBytes InterpretOnce(const ir::Graph& graph, const TensorBytes& inputs) {
  ir::Interpreter interpreter(graph);
  for (size_t i = 0; i < inputs.size(); ++i) interpreter.SetInput(static_cast<int>(i), inputs[i]);
  TensorBytes outputs;
  for (const int output : graph.Outputs()) {
    const std::span<const std::byte> elements = interpreter.Evaluate(output);
    outputs.emplace_back(elements.begin(), elements.end());
  }
  return outputs;
}

TensorBytes RunOnce(const std::shared_ptr<Device>& device, const Plan& plan, const TensorBytes& inputs,
                    Transfer transfer) {
  const Options options{.cache = false, .transfer = transfer, .poison = true};
  Programs programs(device, options);
  programs.Build(plan);

  const auto queue = std::make_shared<Queue>(device, options);
  const std::unique_ptr<Allocator> allocator = MakeDeviceAllocator(queue, options);
  std::vector<std::unique_ptr<DeviceBuffer>> owned;
  const auto allocate = [&](const std::vector<size_t>& blocks) {
    std::vector<DeviceBuffer*> buffers;
    for (const size_t block : blocks) {
      owned.push_back(allocator->Allocate(plan.blocks[block].bytes, Allocator::Usage::kTransfer));
      buffers.push_back(owned.back().get());
    }
    return buffers;
  };
  const std::vector<DeviceBuffer*> read = allocate(plan.inputs);
  const std::vector<DeviceBuffer*> written = allocate(plan.outputs);

  queue->Wait();
  for (size_t i = 0; i < read.size(); ++i) read[i]->CopyFrom(inputs.at(i).data());
  Executable executable(plan, programs, queue, *allocator, options);
  executable.Run(read, written);
  TensorBytes outputs;
  for (DeviceBuffer* buffer : written) buffer->CopyTo(outputs.emplace_back(buffer->Bytes()).data());
  return outputs;
}

}  // namespace clfuse
