#include "tests/harness/application.hpp"

#include <armnn/Logging.hpp>

#include "support/error.hpp"
#include "tests/harness/session.hpp"

namespace clfuse::test {
namespace {

thread_local std::string last_host_error;

// EnqueueWorkload gives the cause of a failure only to Arm NN's log.
struct ErrorSink : armnn::LogSink {
  void Consume(const std::string& message) override { last_host_error = message; }
};

void ListenForErrors() {
  auto& logger = armnn::SimpleLogger<armnn::LogSeverity::Error>::Get();
  logger.RemoveAllSinks();
  logger.AddSink(std::make_shared<ErrorSink>());
  logger.Enable();
}

}  // namespace

Application::Application(Setup setup) : setup_(std::move(setup)) {
  ListenForErrors();
  armnn::IRuntime::CreationOptions creation;
  creation.m_DynamicBackendsPath = CLFUSE_PLUGIN_DIR;
  creation.m_ProtectedMode = setup_.protected_mode;
  if (setup_.allocator) creation.m_CustomAllocatorMap["GpuAcc"] = setup_.allocator;
  runtime_ = armnn::IRuntime::Create(creation);
}

armnn::IOptimizedNetworkPtr Application::Optimize(const Network& network) const {
  armnn::OptimizerOptionsOpaque options;
  options.SetImportEnabled(setup_.inputs != armnn::MemorySource::Undefined);
  options.SetExportEnabled(setup_.outputs != armnn::MemorySource::Undefined);
  std::vector<std::string> messages;
  try {
    return armnn::Optimize(*network, setup_.backends, runtime_->GetDeviceSpec(), options, messages);
  } catch (const armnn::InvalidArgumentException& error) {
    Fail("{}: {}", error.what(), messages.empty() ? "" : messages.front());
  }
}

void Application::Load(armnn::IOptimizedNetworkPtr optimized) {
  std::string error;
  if (runtime_->LoadNetwork(id_, std::move(optimized), error, {false, setup_.inputs, setup_.outputs}) !=
      armnn::Status::Success) {
    throw Error(error);
  }
}

armnn::InputTensors Application::Inputs(const Pointers& inputs) const {
  armnn::InputTensors tensors;
  for (void* input : inputs) {
    const auto binding = static_cast<armnn::LayerBindingId>(tensors.size());
    armnn::TensorInfo info = runtime_->GetInputTensorInfo(id_, binding);
    info.SetConstant();
    tensors.emplace_back(binding, armnn::ConstTensor(info, input));
  }
  return tensors;
}

armnn::OutputTensors Application::Outputs(const Pointers& outputs) const {
  armnn::OutputTensors tensors;
  for (void* output : outputs) {
    const auto binding = static_cast<armnn::LayerBindingId>(tensors.size());
    tensors.emplace_back(binding, armnn::Tensor(runtime_->GetOutputTensorInfo(id_, binding), output));
  }
  return tensors;
}

void Application::Run(const Pointers& inputs, const Pointers& outputs) {
  if (runtime_->EnqueueWorkload(id_, Inputs(inputs), Outputs(outputs)) != armnn::Status::Success) {
    throw Error(last_host_error);
  }
}

Data Application::Run(Data input) {
  const armnn::TensorInfo info = runtime_->GetOutputTensorInfo(id_, 0);
  Data output{info, std::vector(info.GetNumBytes(), std::byte{0xff})};
  Run({input.bytes.data()}, {output.bytes.data()});
  return output;
}

bool Application::PreImport(const Pointers& inputs, const Pointers& outputs, armnn::MemorySource source) {
  imported_inputs_ = runtime_->ImportInputs(id_, Inputs(inputs), source);
  imported_outputs_ = runtime_->ImportOutputs(id_, Outputs(outputs), source);
  return imported_inputs_.size() == inputs.size() && imported_outputs_.size() == outputs.size();
}

void Application::RunPreImported() {
  if (runtime_->EnqueueWorkload(id_, {}, {}, imported_inputs_, imported_outputs_) != armnn::Status::Success) {
    throw Error(last_host_error);
  }
}

Network TwoConvolutions(bool detour) {
  Network network;
  const Value first = network.Convolution(network.Input(Info({1, 9, 7, 5})), 6);
  network.Output(network.Convolution(detour ? network.OnCpuRef(first) : first, 5));
  return network;
}

std::vector<Frame> MakeFrames(Network& network, size_t count) {
  Session reference(network, {.backends = {"CpuRef"}});
  std::vector<Frame> frames;
  while (frames.size() < count) {
    Data& input = network.Inputs().front();
    input = Data::Random(input.info, network.Random());
    frames.push_back({input, reference.Run().front()});
  }
  return frames;
}

}  // namespace clfuse::test
