#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <armnnDeserializer/IDeserializer.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>
#include <csignal>
#include <map>

#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "tools/data/file.hpp"
#include "tools/hosts/armnn/builtin.hpp"
#include "tools/hosts/armnn/host.hpp"
#include "tools/hosts/armnn/network.hpp"
#include "tools/hosts/armnn/runtime.hpp"
#include "tools/hosts/armnn/tflite_file.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

// Arm NN's parsers trust much of what a file says, and crash on some damaged ones. While this lives, a crash
// ends the process with a message instead.
class CrashMessage {
 public:
  explicit CrashMessage(const std::string& path) {
    text = fmt::format("clfuse: {} is damaged, or beyond Arm NN's parser, which crashed on it\n",
                       Printable(path));
    for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE}) previous_[signal] = std::signal(signal, Exit);
  }
  ~CrashMessage() {
    for (const auto& [signal, handler] : previous_) std::signal(signal, handler);
  }

 private:
  static void Exit(int) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
    _exit(2);
  }

  static inline std::string text;
  std::map<int, void (*)(int)> previous_;
};

armnn::INetworkPtr Parse(const Source& source, const std::string& file, bool infer_shapes) try {
  const std::vector<uint8_t> bytes(file.begin(), file.end());
  const CrashMessage on_crash(source.name);
  if (source.format == Source::Format::kArmNn)
    return armnnDeserializer::IDeserializer::Create()->CreateNetworkFromBinary(bytes);
  armnnTfLiteParser::ITfLiteParser::TfLiteParserOptions parser;
  parser.m_InferAndValidate = infer_shapes;
  return armnnTfLiteParser::ITfLiteParser::Create(parser)->CreateNetworkFromBinary(bytes);
} catch (const std::exception& error) {
  const std::string message = ArmNnMessage(error.what());
  if (source.format == Source::Format::kArmNn || message.starts_with("Buffer doesn't conform"))
    Fail("{} is damaged: {}", source.name, message);
  Fail<Unsupported>("Arm NN's parser cannot read {}: {}", source.name, message);
}

class ArmNnRunner : public Runner {
 public:
  ArmNnRunner(const std::string& name, const ArmNnNetwork& network, bool infer_shapes,
              std::vector<Tensor> inputs, const Target& target)
      : runtime_(CreateRuntime(target)), inputs_(std::move(inputs)) {
    Load(name, network, infer_shapes, target);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      armnn::TensorInfo info = runtime_->GetInputTensorInfo(id_, network.inputs()[i].id);
      if (info.GetNumBytes() != inputs_[i].bytes.size())
        Fail("Arm NN cannot make '{}' {}; try --host litert", inputs_[i].name, Describe(inputs_[i].shape));
      info.SetConstant();
      bound_inputs_.emplace_back(network.inputs()[i].id, armnn::ConstTensor(info, inputs_[i].bytes.data()));
    }
    outputs_.reserve(network.outputs().size());
    for (const auto& [id, output_name] : network.outputs()) {
      const armnn::TensorInfo info = runtime_->GetOutputTensorInfo(id_, id);
      Tensor& output = outputs_.emplace_back(TensorOf(output_name, info));
      output.bytes.assign(info.GetNumBytes(), '\xFF');  // what is never written reads as NaN
      bound_outputs_.emplace_back(id, armnn::Tensor(info, output.bytes.data()));
    }
  }
  ~ArmNnRunner() override { runtime_->UnloadNetwork(id_); }

  double LoadMilliseconds() const override { return load_ms_; }

  double Run() override {
    const Stopwatch stopwatch;
    if (runtime_->EnqueueWorkload(id_, bound_inputs_, bound_outputs_) != armnn::Status::Success)
      Fail("the inference failed: {}", TakeArmNnLog());
    return stopwatch.Microseconds() / 1000;
  }

  std::vector<Tensor> Outputs() override { return outputs_; }

 private:
  void Load(const std::string& name, const ArmNnNetwork& network, bool infer_shapes, const Target& target) {
    armnn::OptimizerOptionsOpaque options;
    options.SetReduceFp32ToFp16(target.fp16);
    if (infer_shapes) options.SetShapeInferenceMethod(armnn::ShapeInferenceMethod::InferAndValidate);
    if (target.fast_math) options.AddModelOption({target.backends.front(), {{"FastMathEnabled", true}}});
    const std::vector<armnn::BackendId> backends(target.backends.begin(), target.backends.end());

    const Stopwatch stopwatch;
    std::string reason;
    try {
      auto optimized = armnn::Optimize(network.get(), backends, runtime_->GetDeviceSpec(), options);
      if (runtime_->LoadNetwork(id_, std::move(optimized), reason) == armnn::Status::Success) {
        load_ms_ = stopwatch.Microseconds() / 1000;
        return;
      }
    } catch (const std::exception& error) {
      reason = fmt::format("{}. {}", error.what(), TakeArmNnLog());
    }
    Fail("cannot load {} on {}: {}", name, fmt::join(target.backends, ","), ArmNnMessage(reason));
  }

  armnn::IRuntimePtr runtime_;
  armnn::NetworkId id_ = 0;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  armnn::InputTensors bound_inputs_;
  armnn::OutputTensors bound_outputs_;
  double load_ms_ = 0;
};

class ArmNnModel : public Model {
 public:
  ArmNnModel(const Source& source, const ModelOptions& options)
      : Model(source.name, kArmNn), source_(source), options_(options) {
    if (source.format == Source::Format::kTfLite) tflite_.emplace(ReadFile(source.path));
    if (const auto custom = tflite_ ? tflite_->CustomOperators() : std::vector<std::string>();
        !custom.empty()) {
      Fail<Unsupported>("{} has the custom operator {}, which Arm NN's parser lacks", source.name,
                        fmt::join(custom, " and "));
    }
    network_.emplace(Open());
    outline_ = network_->Describe();
    if (source.format == Source::Format::kBuiltin) outline_.inputs.front().has_chosen_batch = true;
    if (!tflite_) return;
    outline_.misreadings = tflite_->Misreadings();
    for (DeclaredInput& input : outline_.inputs) {
      for (const size_t axis : tflite_->FreeAxesOf(input.tensor.name)) input.free_axes[axis];
    }
  }

  bool RunsOnClfuse(const Target& target) const override { return IsClfuseBackend(target); }

  std::string NameOfOther(const Target& target) const override { return target.backends.front(); }

  std::unique_ptr<Runner> Load(std::vector<Tensor> inputs, const Target& target, const Taps& taps) override {
    const bool is_resized =
        !std::ranges::equal(inputs, outline_.inputs, {}, &Tensor::shape,
                            [](const DeclaredInput& input) { return input.tensor.shape; });
    if (is_resized) {
      tflite_->Resize(inputs);
      options_.infer_shapes = true;
    }
    std::optional<ArmNnNetwork> changed;
    if (is_resized || !taps.exposed.empty()) changed.emplace(Open()).Add(taps);
    inputs.insert(inputs.end(), taps.fed.begin(), taps.fed.end());
    return std::make_unique<ArmNnRunner>(name(), changed ? *changed : *network_, options_.infer_shapes,
                                         std::move(inputs), target);
  }

 private:
  armnn::INetworkPtr Open() const {
    if (source_.format == Source::Format::kBuiltin) return BuildNetwork(source_.name, options_.batch);
    return Parse(source_, tflite_ ? tflite_->bytes() : ReadFile(source_.path), options_.infer_shapes);
  }

  Source source_;
  ModelOptions options_;
  std::optional<TfLiteFile> tflite_;
  std::optional<ArmNnNetwork> network_;
};

}  // namespace

std::unique_ptr<Model> OpenInArmNn(const Source& source, const ModelOptions& options) {
  return std::make_unique<ArmNnModel>(source, options);
}

}  // namespace clfuse::tools
