#include "tools/models/model.hpp"

#include <unistd.h>

#include <algorithm>
#include <armnn/IStrategy.hpp>
#include <armnnDeserializer/IDeserializer.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>
#include <csignal>
#include <functional>
#include <map>

#include "support/error.hpp"
#include "tools/data/file.hpp"
#include "tools/models/builtin.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

// Arm NN's parsers trust much of what a file says, and crash on some damaged ones. While this lives, a crash
// ends the process with a message instead.
class CrashMessage {
 public:
  explicit CrashMessage(const std::string& path) {
    text = fmt::format("clfuse: {} is damaged: Arm NN's parser crashed on it\n", Printable(path));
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

armnn::INetworkPtr ParseModelFile(const std::string& path, const ModelOptions& options) {
  const std::string file = ReadFile(path);
  if (options.batch != 1) Fail("--batch applies only to built-in networks, and not to {}", path);
  if (file.size() < 8) Fail("{} is not a model: it has only {} bytes", path, file.size());
  if (file.starts_with("version https://git-lfs"))
    Fail("{} is a Git LFS pointer, and not the model itself", path);
  const bool is_tflite = file.substr(4, 4) == "TFL3";
  if (!is_tflite && ExtensionOf(path) != ".armnn") Fail("{} is not a .tflite or .armnn model", path);

  const std::vector<uint8_t> bytes(file.begin(), file.end());
  const CrashMessage on_crash(path);
  try {
    if (!is_tflite) return armnnDeserializer::IDeserializer::Create()->CreateNetworkFromBinary(bytes);
    armnnTfLiteParser::ITfLiteParser::TfLiteParserOptions parser;
    parser.m_InferAndValidate = options.infer_shapes;
    return armnnTfLiteParser::ITfLiteParser::Create(parser)->CreateNetworkFromBinary(bytes);
  } catch (const std::exception& error) {
    Fail("{} is damaged, or Arm NN cannot read it: {}", path, HostMessage(error.what()));
  }
}

armnn::INetworkPtr OpenNetwork(const std::string& source, const ModelOptions& options) {
  if (!source.starts_with(kBuiltinPrefix)) return ParseModelFile(source, options);
  return BuildNetwork(source.substr(kBuiltinPrefix.size()), options.batch);
}

struct LayerVisitor : armnn::IStrategy {
  void ExecuteStrategy(const armnn::IConnectableLayer* layer, const armnn::BaseDescriptor&,
                       const std::vector<armnn::ConstTensor>&, const char*,
                       armnn::LayerBindingId id) override {
    visit(*layer, id);
  }
  std::function<void(const armnn::IConnectableLayer&, armnn::LayerBindingId)> visit;
};

// Lists, producers first, the layers behind `output` that vary with the inputs. `varies` holds those seen so
// far.
void ListLayers(const armnn::IConnectableLayer& output,
                std::map<const armnn::IConnectableLayer*, bool>& varies,
                std::vector<const armnn::IConnectableLayer*>& layers) {
  for (std::vector path{&output}; !path.empty();) {
    const armnn::IConnectableLayer* layer = path.back();
    const bool is_input = layer->GetType() == armnn::LayerType::Input;
    varies[layer] = is_input;
    for (unsigned i = 0; i < layer->GetNumInputSlots() && path.back() == layer; ++i) {
      const armnn::IConnectableLayer* producer = &ProducerOf(*layer, i);
      if (!varies.contains(producer)) {
        path.push_back(producer);
      } else if (varies[producer]) {
        varies[layer] = true;
      }
    }
    if (path.back() != layer) continue;
    if (varies[layer] && !is_input && layer != &output) layers.push_back(layer);
    path.pop_back();
  }
}

}  // namespace

Model::Model(const std::string& source, const ModelOptions& options)
    : name_(source.starts_with(kBuiltinPrefix) ? source.substr(kBuiltinPrefix.size()) : source),
      network_(OpenNetwork(source, options)),
      infers_shapes_(options.infer_shapes) {
  std::map<const armnn::IConnectableLayer*, bool> varies;
  LayerVisitor visitor;
  visitor.visit = [&](const armnn::IConnectableLayer& layer, armnn::LayerBindingId id) {
    if (layer.GetType() == armnn::LayerType::Input) {
      inputs_.push_back({layer.GetName(), layer.GetOutputSlot(0).GetTensorInfo()});
      input_ids_.push_back(id);
    } else if (layer.GetType() == armnn::LayerType::Output) {
      ListLayers(layer, varies, layers_);
      outputs_.push_back({layer.GetName(), layer.GetInputSlot(0).GetConnection()->GetTensorInfo()});
      output_ids_.push_back(id);
    }
  };
  network_->ExecuteStrategy(visitor);
  if (outputs_.empty()) Fail("{} has no output", source);
}

void Model::AddOutput(const armnn::IOutputSlot& slot) {
  const armnn::LayerBindingId id = std::ranges::max(output_ids_) + 1;
  const char* name = slot.GetOwningIConnectableLayer().GetName();
  // The network is ours to change; Arm NN just offers no way to walk it that keeps that right.
  const_cast<armnn::IOutputSlot&>(slot).Connect(network_->AddOutputLayer(id, name)->GetInputSlot(0));
  outputs_.push_back({name, slot.GetTensorInfo()});
  output_ids_.push_back(id);
}

const armnn::IConnectableLayer& ProducerOf(const armnn::IConnectableLayer& layer, unsigned input) {
  const armnn::IOutputSlot* source = layer.GetInputSlot(input).GetConnection();
  if (source == nullptr)
    Fail("the model is damaged: nothing feeds input {} of layer '{}'", input, layer.GetName());
  return source->GetOwningIConnectableLayer();
}

}  // namespace clfuse::tools
