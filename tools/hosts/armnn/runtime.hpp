#pragma once

#include <armnn/IRuntime.hpp>
#include <string>
#include <string_view>

#include "tools/data/tensor.hpp"
#include "tools/hosts/target.hpp"

namespace clfuse::tools {

// Throws, naming what is missing, unless the runtime has all of the target's backends. Arm NN's list of
// backends belongs to the process, so only one runtime may live at a time.
armnn::IRuntimePtr CreateRuntime(const Target& target);

// Whether the first backend is clfuse's.
bool IsClfuseBackend(const Target& target);

// Returns and forgets what Arm NN has logged. It gives the reason for some failures only there.
std::string TakeArmNnLog();
// An Arm NN message on one line, without the place in Arm NN's source.
std::string ArmNnMessage(std::string_view message);

// Without data.
Tensor TensorOf(std::string name, const armnn::TensorInfo& info);
armnn::TensorInfo PictureInfo(const Tensor& tensor);

}  // namespace clfuse::tools
