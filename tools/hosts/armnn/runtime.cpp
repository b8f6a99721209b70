#include "tools/hosts/armnn/runtime.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <armnn/BackendRegistry.hpp>
#include <armnn/Logging.hpp>
#include <armnn/TypesUtils.hpp>
#include <armnn/Utils.hpp>
#include <armnn/Version.hpp>
#include <set>
#include <sstream>

#include "support/error.hpp"
#include "tools/hosts/armnn/host.hpp"

namespace clfuse::tools {
namespace {

// Arm NN would log to standard output, which is ours.
struct HostLog : armnn::LogSink {
  void Consume(const std::string& message) override { text += message + " "; }

  std::string text;
};

}  // namespace

std::string_view ArmNnVersion() { return ARMNN_VERSION; }

std::string TakeArmNnLog() {
  static const auto kLog = [] {
    auto log = std::make_shared<HostLog>();
    armnn::ConfigureLogging(false, false, armnn::LogSeverity::Warning);
    armnn::SimpleLogger<armnn::LogSeverity::Warning>::Get().AddSink(log);
    armnn::SimpleLogger<armnn::LogSeverity::Error>::Get().AddSink(log);
    return log;
  }();
  return ArmNnMessage(std::exchange(kLog->text, ""));
}

std::string ArmNnMessage(std::string_view message) {
  std::string text(message);
  for (size_t start = 0; (start = text.find("at function ")) != std::string::npos;) {
    text.erase(start, std::min(text.find(']', start), text.size()) - start + 1);
  }
  std::istringstream words(text);
  std::string line;
  for (std::string word; words >> word;) line += (line.empty() ? "" : " ") + word;
  return line;
}

std::string BackendFolder(const Target& target) {
  if (!target.folder.empty()) return std::filesystem::absolute(target.folder);
  return ProgramFolder() / (target.backends.front() == "ClFuse" ? "beside" : "backends");
}

bool IsClfuseBackend(const Target& target) {
  return target.preload.empty() && std::filesystem::exists(BackendFolder(target) + "/ClFuse_" +
                                                           target.backends.front() + "_backend.so");
}

void ForgetPreloaded(const Target& target) {
  if (!target.preload.empty()) armnn::BackendRegistryInstance().Deregister(target.backends.front());
}

armnn::IRuntimePtr CreateRuntime(const Target& target) {
  TakeArmNnLog();
  if (!target.preload.empty()) {
    const bool is_path = std::filesystem::exists(target.preload);
    const std::string library = is_path ? std::filesystem::absolute(target.preload).string() : target.preload;
    if (dlopen(library.c_str(), RTLD_NOW) == nullptr) Fail("cannot preload {}", dlerror());
  }

  const std::string folder = BackendFolder(target);
  if (!std::filesystem::is_directory(folder)) Fail("there is no backend folder {}", folder);
  armnn::IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = folder;
  armnn::BackendOptions gpu(target.backends.front(), {{"TuningLevel", target.tuning_level},
                                                      {"KernelProfilingEnabled", target.profile}});
  if (!target.tuning_file.empty()) gpu.AddOption({"TuningFile", target.tuning_file});
  options.m_BackendOptions.push_back(gpu);
  armnn::IRuntimePtr runtime = armnn::IRuntime::Create(options);

  std::set<std::string> known;
  for (const armnn::BackendId& backend : runtime->GetDeviceSpec().GetSupportedBackends())
    known.insert(backend.Get());
  for (const std::string& backend : target.backends) {
    if (known.contains(backend)) continue;
    Fail("Arm NN finds no backend '{}' in {}; it has [{}]. {}", backend, folder, fmt::join(known, ", "),
         TakeArmNnLog());
  }
  return runtime;
}

void RequireArmNnPlugin(const Target& target) {
  if (armnn::BackendRegistryInstance().IsBackendRegistered("GpuAcc"))
    Fail("this Arm NN has its own GpuAcc, and skips clfuse's. Use the backend ClFuse, or see docs/armnn.md");
  CreateRuntime(target);
  if (!IsClfuseBackend(target)) Fail("the GpuAcc in {} is not clfuse's", BackendFolder(target));
}

Tensor TensorOf(std::string name, const armnn::TensorInfo& info) {
  Tensor tensor{std::move(name), ElementType::Named(armnn::GetDataTypeName(info.GetDataType()))};
  const armnn::TensorShape& shape = info.GetShape();
  for (unsigned axis = 0; axis < shape.GetNumDimensions(); ++axis) tensor.shape.push_back(shape[axis]);
  if (tensor.type.is_quantized) {
    tensor.scale = info.GetQuantizationScale();
    tensor.zero_point = info.GetQuantizationOffset();
  }
  return tensor;
}

armnn::TensorInfo PictureInfo(const Tensor& tensor) {
  using enum armnn::DataType;
  const std::vector<unsigned> shape(tensor.shape.begin(), tensor.shape.end());
  for (const armnn::DataType type : {Float32, Float16, QAsymmU8, QAsymmS8, QSymmS8, QSymmS16}) {
    const ElementType known = ElementType::Named(armnn::GetDataTypeName(type));
    if (known.kind != tensor.type.kind || known.width != tensor.type.width) continue;
    return {static_cast<unsigned>(shape.size()), shape.data(), type, static_cast<float>(tensor.Step()),
            static_cast<int32_t>(tensor.zero_point)};
  }
  Fail("a picture cannot be {}", tensor.type.name);
}

}  // namespace clfuse::tools
