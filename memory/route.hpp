#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "memory/user_memory.hpp"
#include "runtime/device_list.hpp"
#include "support/options.hpp"

namespace clfuse {

// How kernels reach the application's memory.
enum class Route : uint8_t { kArm, kKhronos, kHostPointer, kStaged };

// The routes to try for a tensor in memory of `source`, best first. Only protected memory may have none.
std::vector<Route> RoutesFor(const DeviceInfo& device, MemorySource source,
                             Transfer transfer = Transfer::kAuto);

// The extension's or the flag's name, or "a staged copy".
std::string_view NameOf(Route route);

}  // namespace clfuse
