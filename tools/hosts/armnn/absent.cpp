#include "support/error.hpp"
#include "tools/hosts/armnn/host.hpp"

namespace clfuse::tools {

std::string_view ArmNnVersion() { return {}; }

std::unique_ptr<Model> OpenInArmNn(const Source& source, const ModelOptions& /*options*/) {
  Fail(
      "Arm NN is needed for {}, and this clfuse was built without it. It runs .onnx, .tflite and .task files "
      "in "
      "ONNX Runtime and LiteRT",
      source.name);
}

std::string BackendFolder(const Target& /*target*/) { return {}; }

void RequireArmNnPlugin(const Target& /*target*/) { Fail("this clfuse was built without Arm NN"); }

void ForgetPreloaded(const Target& /*target*/) {}

void ConvertFrame(std::string_view /*file*/, std::string_view /*format*/, const Scaling& /*scaling*/,
                  const Target& /*target*/, Tensor& /*input*/) {
  Fail("--frame converts through Arm NN, and this clfuse was built without it");
}

}  // namespace clfuse::tools
