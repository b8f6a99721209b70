#pragma once

#include "compiler/device_profile.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/plan.hpp"
#include "compiler/schedule/chooser.hpp"

namespace clfuse {

struct CompileOptions {
  // Permits faster and less exact float32 arithmetic.
  bool fast_math = false;
  // False gives every tensor a launch of its own: the baseline that fusion is tested against.
  bool fuse = true;
  // Promises that inputs and outputs start on a multiple of kBlockAlignment, which a GPU reads faster.
  bool aligned_tensors = false;
  // May overrule the compiler's schedules. Not owned.
  ScheduleChooser* chooser = nullptr;
};

// Throws Unsupported if an output needs 64-bit integers and the device has none. Quick, unlike Compile.
void RequireDeviceFits(const ir::Graph& graph, const DeviceProfile& device);

// A pure function of its arguments. Throws Unsupported for a tensor that exceeds the device's largest buffer.
Plan Compile(const ir::Graph& graph, const DeviceProfile& device, const CompileOptions& options = {});

}  // namespace clfuse
