#pragma once

#include <clfuse/frame.hpp>
#include <string>
#include <string_view>

#include "tools/data/tensor.hpp"
#include "tools/target.hpp"

namespace clfuse::tools {

// From FORMAT:WIDTHxHEIGHT, followed by any of ":stride=BYTES", ":bt709" and ":full".
FrameFormat ParseFrameFormat(std::string_view text);

// Fills `input` with the first frame of `file`, converted on the target so that black and white become these
// numbers.
void ConvertFrame(std::string_view file, const FrameFormat& format, double black, double white,
                  const Target& target, Tensor& input);

}  // namespace clfuse::tools
