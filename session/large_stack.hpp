#pragma once

#include <functional>

namespace clfuse {

// Calls `work` on a thread of its own, waits for it, and throws what it threw. Our compiler and the drivers'
// recurse deeply, and an application's thread may have only a few hundred KiB of stack.
void RunOnLargeStack(const std::function<void()>& work);

}  // namespace clfuse
