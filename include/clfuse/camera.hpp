#pragma once

#include <unistd.h>

#include <armnn/IRuntime.hpp>
#include <cerrno>
#include <clfuse/detail/frame_network.hpp>
#include <clfuse/frame.hpp>
#include <clfuse/host_allocator.hpp>
#include <memory>
#include <new>
#include <string>
#include <system_error>
#include <vector>

namespace clfuse {

// Refers to one frame, which must be complete and stay unchanged while a call uses it.
class Frame {
 public:
  // The descriptor stays the caller's. The buffers of a ring may come in any order.
  explicit Frame(int dma_buf) : dma_buf_(dma_buf), source_(armnn::MemorySource::DmaBuf) {
    const off_t end = lseek(dma_buf, 0, SEEK_END);
    if (end < 0)
      detail::Refuse("descriptor ", dma_buf, " is no dma-buf: ", std::generic_category().message(errno));
    bytes_ = static_cast<size_t>(end);
  }
  Frame(const void* data, size_t bytes) : data_(data), bytes_(data != nullptr ? bytes : 0) {}

 private:
  friend class FrameConverter;

  const void* data_ = nullptr;
  int dma_buf_ = -1;
  size_t bytes_ = 0;
  armnn::MemorySource source_ = armnn::MemorySource::Malloc;
};

// Makes a model's input of each frame, on the device. Failures are thrown as armnn::Exception. One thread at
// a time may use a converter, or a model that it runs.
class FrameConverter {
 public:
  // `input` is the model's: one picture of three channels, NHWC or NCHW, float or quantized. The conversion
  // is loaded as a network into `runtime`, which must outlive the converter.
  FrameConverter(armnn::IRuntime& runtime, const FrameFormat& format, const armnn::TensorInfo& input,
                 const FrameConversion& conversion = {},
                 const std::vector<armnn::BackendId>& backends = {"GpuAcc"})
      : runtime_(runtime), frame_(format), placement_(format, input, conversion), input_(input) {
    input_.SetConstant();
    // A Mali writes in place only to whole cache lines.
    constexpr unsigned kLine = 128;
    const unsigned result_bytes = detail::DivideUp(input.GetNumBytes(), kLine) * kLine;
    result_.reset(HostAllocator().allocate(result_bytes, kLine));
    if (!result_) throw std::bad_alloc();
    Load(*detail::FrameNetwork(frame_, placement_, conversion, input, result_bytes), backends);
    outputs_ = {{0, {runtime_.GetOutputTensorInfo(id_, 0), result_.get()}}};
  }
  FrameConverter(const FrameConverter&) = delete;
  FrameConverter& operator=(const FrameConverter&) = delete;
  ~FrameConverter() { runtime_.UnloadNetwork(id_); }

  // The least that a frame holds.
  size_t FrameBytes() const { return frame_.bytes; }

  // Returns the model's input, which is valid until the next frame.
  armnn::ConstTensor Convert(const Frame& frame) {
    if (frame.bytes_ < FrameBytes())
      detail::Refuse("the frame has ", frame.bytes_, " bytes, and its format needs ", FrameBytes());
    const void* const memory = frame.data_ != nullptr ? frame.data_ : &frame.dma_buf_;
    const auto imported = runtime_.ImportOutputs(id_, outputs_, armnn::MemorySource::Malloc);
    Enqueue(id_, {0, {frame_.Info(), memory}}, frame.source_, {},
            imported.empty() ? outputs_ : armnn::OutputTensors(), imported);
    return {input_, result_.get()};
  }

  // Converts the frame, and runs `model` with the result as its input `binding`.
  void Run(const Frame& frame, armnn::NetworkId model, armnn::LayerBindingId binding,
           const armnn::OutputTensors& outputs, const armnn::InputTensors& other_inputs = {}) {
    const armnn::TensorInfo wanted = runtime_.GetInputTensorInfo(model, binding);
    if (wanted.GetShape() != input_.GetShape() || !wanted.IsTypeSpaceMatch(input_))
      detail::Refuse("input ", binding, " of the model is not the tensor that the converter was made for");
    Enqueue(model, {binding, Convert(frame)}, armnn::MemorySource::Malloc, other_inputs, outputs, {});
  }

  // From pixels of the model's input to pixels of the frame. A box that reaches past the picture is not cut.
  Box ToFrame(const Box& box) const { return placement_.ToFrame(box); }

 private:
  struct Free {
    void operator()(void* memory) const { HostAllocator().free(memory); }
  };

  void Load(const armnn::INetwork& network, const std::vector<armnn::BackendId>& backends) {
    std::vector<std::string> causes;
    std::string error;
    try {
      auto optimized = armnn::Optimize(network, backends, runtime_.GetDeviceSpec(),
                                       armnn::OptimizerOptionsOpaque(), causes);
      if (runtime_.LoadNetwork(id_, std::move(optimized), error) == armnn::Status::Success) return;
    } catch (const armnn::Exception& failure) {
      error = causes.empty() ? failure.what() : causes.front();
    }
    throw armnn::RuntimeException("cannot load the conversion of frames: " + error);
  }

  // An input has one import, the latest, so it is made anew each time. What is not imported, Arm NN copies.
  void Enqueue(armnn::NetworkId network, const armnn::InputTensors::value_type& input,
               armnn::MemorySource source, armnn::InputTensors copied, const armnn::OutputTensors& outputs,
               const std::vector<armnn::ImportedOutputId>& imported_outputs) {
    const std::vector<armnn::ImportedInputId> imported = runtime_.ImportInputs(network, {input}, source);
    if (imported.empty()) {
      if (source != armnn::MemorySource::Malloc)
        throw armnn::MemoryImportException("the conversion's backend cannot import the frame's dma-buf");
      copied.push_back(input);
    }
    if (runtime_.EnqueueWorkload(network, copied, outputs, imported, imported_outputs) !=
        armnn::Status::Success)
      throw armnn::RuntimeException("the inference failed; Arm NN's log has the cause");
  }

  armnn::IRuntime& runtime_;
  detail::FrameLayout frame_;
  detail::Placement placement_;
  armnn::TensorInfo input_;
  std::unique_ptr<void, Free> result_;
  armnn::NetworkId id_ = 0;
  armnn::OutputTensors outputs_;
};

}  // namespace clfuse
