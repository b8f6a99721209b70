#pragma once

#include <memory>
#include <set>
#include <string>
#include <utility>

#include "memory/route.hpp"
#include "runtime/buffer.hpp"

namespace cl {
class Kernel;
}

namespace clfuse {

// Makes buffers of the application's memory for one queue, and logs each route when it is first taken.
class Importer {
 public:
  using Memory = std::shared_ptr<UserMemory>;

  // Follows the option Transfer.
  Importer(std::shared_ptr<Queue> queue, const Options& options);
  ~Importer();

  // Throws, saying why, unless protected memory can be used on this queue. Comes before any import of it.
  void EnableProtection();

  // For weights and arenas, which have no staged route. Throws if the driver refuses every other.
  std::unique_ptr<DeviceBuffer> ImportBlock(const Memory& memory);

  // For a tensor that kernels use with `access`. Null if only a staged copy is left; protected memory throws.
  std::unique_ptr<DeviceBuffer> ImportTensor(const Memory& memory, DeviceAccess access);

  // Points `staged`, which is null or was filled here for as many bytes, at `memory`.
  void Stage(const Memory& memory, std::unique_ptr<DeviceBuffer>& staged);

  // By that one of RoutesFor and no other. Throws Error when it does not work.
  std::unique_ptr<DeviceBuffer> ImportBy(Route route, const Memory& memory, DeviceAccess access);

 private:
  // kReadWrite marks a block. Returns null if no route works, and then `refusals` says why.
  std::unique_ptr<DeviceBuffer> Import(const Memory& memory, DeviceAccess access, std::string& refusals);
  // These throw Error when the route does not work.
  std::unique_ptr<DeviceBuffer> ImportByArm(const Memory& memory, DeviceAccess access);
  std::unique_ptr<DeviceBuffer> ImportByKhronos(const Memory& memory);
  std::unique_ptr<DeviceBuffer> ImportByHostPointer(const Memory& memory, DeviceAccess access);
  void* FindExtensionFunction(const char* name) const;
  void LogRoute(MemorySource source, Route route);

  std::shared_ptr<Queue> queue_;
  Transfer transfer_;
  bool profiling_;
  std::unique_ptr<cl::Kernel> protected_copy_;
  std::set<std::pair<MemorySource, Route>> logged_;
};

}  // namespace clfuse
