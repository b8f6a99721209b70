#pragma once

#include <optional>

#include "runtime/program_file.hpp"

namespace clfuse {

// NVIDIA's OpenCL compiles only for sm_90, where wgmma does not exist. So kernels hold such instructions as
// comments, after the mark "//sm_90a". A program's binary is PTX: this returns it with them enabled and with
// their target, to be built again. Nothing if it has none.
std::optional<ProgramBinary> WithWarpgroupTarget(const ProgramBinary& ptx);

}  // namespace clfuse
