#pragma once

#include "compiler/ir/graph.hpp"
#include "runtime/device_list.hpp"

// Whether a partition saves the host's CPU more time than its round trip to the device takes.
namespace clfuse {

// What a CPU spends on each run for the tensors from `first` on, in float operations.
double HostWork(const ir::Graph& graph, size_t first = 0);

// `transferred_bytes` are those of the inputs and outputs.
bool IsWorthRunning(double host_work, size_t transferred_bytes, const DeviceInfo& device);
bool IsWorthRunning(const ir::Graph& graph, const DeviceInfo& device);

}  // namespace clfuse
