#pragma once

#include <functional>
#include <vector>

#include "compiler/device_profile.hpp"
#include "compiler/passes/stage.hpp"

namespace clfuse {

// A float contraction that slides fixed weights over a 3x3 window, one step at a time.
struct WindowProduct {
  // Of the result: batch, height, width and channels.
  ir::Shape shape;
  int64_t input_channels = 1;
  // How its image is stored.
  ir::DataType type = ir::DataType::kF32;
};

// Whether the rules expect Winograd's form to be faster. They do only for the family where it was measured.
bool WinogradPays(const WindowProduct& product, const DeviceProfile& device);

// Rewrites each window product for which `wanted` holds as Winograd's F(2x2, 3x3): a transform of the image,
// sixteen matrix products with 4/9 of the multiplications, and a map that takes the usual epilogues. It
// rounds a little worse, and an infinity can become NaN.
void ApplyWinograd(std::vector<Stage>& stages, Buffers& buffers, const DeviceProfile& device,
                   const std::function<bool(const WindowProduct&)>& wanted);

}  // namespace clfuse
