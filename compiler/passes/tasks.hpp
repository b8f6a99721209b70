#pragma once

#include <vector>

#include "compiler/device_profile.hpp"
#include "compiler/passes/stage.hpp"

namespace clfuse {

// Groups stages into tasks, each after those that it reads. A scan is one task. With `chain`, a stage joins
// the task of its latest producer where they share rows and one launch is faster than two: so softmax, the
// normalisations, squeeze-and-excite and small attention blocks become one kernel each.
std::vector<Task> FormTasks(std::vector<Stage> stages, const Buffers& buffers, const DeviceProfile& device,
                            bool chain);

// Sets Task::private_buffers.
void FindPrivateBuffers(std::vector<Task>& tasks, const Buffers& buffers);

// Keeps only the last two steps of each buffer that is read nowhere but in its own scan.
void FoldScanStorage(std::vector<Task>& tasks, Buffers& buffers);

}  // namespace clfuse
