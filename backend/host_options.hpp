#pragma once

#include <armnn/IRuntime.hpp>

#include "support/options.hpp"

namespace clfuse {

// What the application set on creating a runtime, without the environment.
Options ReadRuntimeOptions(const armnn::IRuntime::CreationOptions& creation);

// The runtime's options, then the model's, then the environment's: the last to set one holds.
Options ResolveOptions(Options runtime, const armnn::ModelOptions& model = {});

}  // namespace clfuse
