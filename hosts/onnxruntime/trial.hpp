#pragma once

#include "compiler/device_profile.hpp"
#include "hosts/onnxruntime/network.hpp"

namespace clfuse::ort {

// What came of lowering a network once, with typical sizes for its free dimensions.
struct Trial {
  // For each node, why we cannot compute it, or nothing.
  std::vector<std::string> refusals;
  // For each node, its HostWork. Infinite if the sizes of the trial did not fit it.
  std::vector<double> work;
  // For each tensor.
  std::vector<size_t> bytes;
};

// A node that fails only where sizes were guessed is not refused: other sizes are what the model is made for.
Trial TryLowering(const Network& network, const DeviceProfile& device);

}  // namespace clfuse::ort
