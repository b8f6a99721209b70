// Arm NN, as the rest of the command sees it. In a build without it, absent.cpp stands in.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tools/data/scaling.hpp"
#include "tools/hosts/model.hpp"
#include "tools/hosts/open.hpp"

namespace clfuse::tools {

// Empty in a build without Arm NN.
std::string_view ArmNnVersion();

// A .tflite or .armnn file, or a built-in network. Throws Unsupported for a sound .tflite file that the
// parser refuses.
std::unique_ptr<Model> OpenInArmNn(const Source& source, const ModelOptions& options);

// The folder of dynamic backends that a target uses, as an absolute path.
std::string BackendFolder(const Target& target);
// Throws unless Arm NN loads the plugin from there as GpuAcc.
void RequireArmNnPlugin(const Target& target);
// Makes the backend of a preloaded library step aside, since another may want its id.
void ForgetPreloaded(const Target& target);

// Fills `input` with the first frame of `file`, converted on the target. No Session may be alive. `format` is
// FORMAT:WIDTHxHEIGHT, followed by any of ":stride=BYTES", ":bt709" and ":full".
void ConvertFrame(std::string_view file, std::string_view format, const Scaling& scaling,
                  const Target& target, Tensor& input);

}  // namespace clfuse::tools
