#include "memory/importer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "memory/user_buffer.hpp"
#include "support/log.hpp"

namespace clfuse {

Importer::Importer(std::shared_ptr<Queue> queue, const Options& options)
    : queue_(std::move(queue)), transfer_(options.transfer), profiling_(options.kernel_profiling) {}

Importer::~Importer() = default;

void Importer::EnableProtection() {
  const Device& device = queue_->GetDevice();
  if (RoutesFor(device.Info(), MemorySource::kProtectedDmaBuf).empty()) {
    Fail("protected memory needs cl_arm_import_memory_protected, which {} lacks", device.Info().name);
  }
  if (profiling_) Fail("protected memory cannot be used with KernelProfilingEnabled");
  protected_copy_ = std::make_unique<cl::Kernel>(ProtectedBuffer::BuildCopyKernel(device));
}

std::unique_ptr<DeviceBuffer> Importer::ImportBlock(const Memory& memory) {
  std::string refusals;
  std::unique_ptr<DeviceBuffer> buffer = Import(memory, DeviceAccess::kReadWrite, refusals);
  if (!buffer)
    Fail("the device cannot use {} from the custom allocator{}", NameOf(memory->Source()), refusals);
  return buffer;
}

std::unique_ptr<DeviceBuffer> Importer::ImportTensor(const Memory& memory, DeviceAccess access) {
  std::string refusals;
  std::unique_ptr<DeviceBuffer> buffer = Import(memory, access, refusals);
  if (!buffer && memory->Source() == MemorySource::kProtectedDmaBuf) {
    Fail("the device cannot use a protected dma-buf{}", refusals);
  }
  return buffer;
}

void Importer::Stage(const Memory& memory, std::unique_ptr<DeviceBuffer>& staged) {
  if (memory->Source() == MemorySource::kProtectedDmaBuf) {
    Fail("one protected dma-buf cannot hold two tensors of a run");
  }
  if (!staged) {
    cl_int status = CL_SUCCESS;
    cl::Buffer copy(queue_->GetDevice().Context(), CL_MEM_READ_WRITE, memory->Bytes(), nullptr, &status);
    Check(status, "allocating a staging buffer");
    staged = std::make_unique<MirroredBuffer>(queue_, std::move(copy), memory);
  }
  static_cast<MirroredBuffer&>(*staged).Mirror(memory);
  LogRoute(memory->Source(), Route::kStaged);
}

std::unique_ptr<DeviceBuffer> Importer::ImportBy(Route route, const Memory& memory, DeviceAccess access) {
  if (route == Route::kArm) return ImportByArm(memory, access);
  if (route == Route::kKhronos) return ImportByKhronos(memory);
  if (route == Route::kHostPointer) return ImportByHostPointer(memory, access);
  std::unique_ptr<DeviceBuffer> staged;
  Stage(memory, staged);
  return staged;
}

std::unique_ptr<DeviceBuffer> Importer::Import(const Memory& memory, DeviceAccess access,
                                               std::string& refusals) {
  const Transfer transfer = access == DeviceAccess::kReadWrite ? Transfer::kMapped : transfer_;
  for (const Route route : RoutesFor(queue_->GetDevice().Info(), memory->Source(), transfer)) {
    if (route == Route::kStaged) break;
    try {
      std::unique_ptr<DeviceBuffer> buffer = ImportBy(route, memory, access);
      LogRoute(memory->Source(), route);
      return buffer;
    } catch (const Error& error) {
      Log(LogLevel::kDebug, "passing over {}: {}", NameOf(route), error.what());
      refusals += fmt::format("; {}: {}", NameOf(route), error.what());
    }
  }
  return nullptr;
}

std::unique_ptr<DeviceBuffer> Importer::ImportByArm(const Memory& memory, DeviceAccess access) {
  const Device& device = queue_->GetDevice();
  const auto import =
      reinterpret_cast<decltype(&clImportMemoryARM)>(FindExtensionFunction("clImportMemoryARM"));
  int descriptor = memory->Descriptor();
  void* const data = memory->IsDmaBuf() ? static_cast<void*>(&descriptor) : memory->Address();
  cl_int status = CL_SUCCESS;
  cl::Buffer imported;
  const auto attempt = [&](cl_mem_flags host_access,
                           std::initializer_list<cl_import_properties_arm> properties) {
    // Always read and write, since imports that are not whole pages must agree on their flags.
    imported = cl::Buffer(import(device.Context()(), CL_MEM_READ_WRITE | host_access, properties.begin(),
                                 data, memory->Bytes(), &status));
  };

  if (memory->Source() == MemorySource::kProtectedDmaBuf) {
    attempt(CL_MEM_HOST_NO_ACCESS,
            {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM, CL_IMPORT_TYPE_PROTECTED_ARM, CL_TRUE, 0});
    Check(status, "importing memory");
    return std::make_unique<ProtectedBuffer>(queue_, std::move(imported), memory, *protected_copy_);
  }
  if (memory->IsDmaBuf()) {
    attempt(0, {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM,
                CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM, CL_TRUE, 0});
    // Drivers from before 2020 lack that property, and always keep the CPU's caches right.
    if (status == CL_INVALID_PROPERTY) attempt(0, {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM, 0});
  } else {
    // The extension demands it unless the system is coherent, and no query tells whether it is.
    const cl_uint line = std::max<cl_uint>(Query<CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE>(device.Handle()), 64);
    if (reinterpret_cast<uintptr_t>(data) % line != 0) Fail("the address is not a multiple of {}", line);
    // Caches are cleaned by whole lines, so a write by the CPU to what follows would race with the kernels'.
    if (access != DeviceAccess::kRead && memory->Bytes() % line != 0)
      Fail("an output of {} bytes shares its last cache line of {} with other data", memory->Bytes(), line);
    attempt(0, {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_HOST_ARM, 0});
  }
  Check(status, "importing memory");
  return std::make_unique<ArmBuffer>(queue_, std::move(imported), memory);
}

std::unique_ptr<DeviceBuffer> Importer::ImportByKhronos(const Memory& memory) {
  const Device& device = queue_->GetDevice();
  std::vector<cl_uint> kinds;
  Check(device.Handle().getInfo(CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, &kinds),
        "querying the driver");
  if (std::ranges::count(kinds, CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR) == 0)
    Fail("the device takes no dma-buf");
  const auto acquire = reinterpret_cast<ExternalBuffer::Command>(
      FindExtensionFunction("clEnqueueAcquireExternalMemObjectsKHR"));
  const auto release = reinterpret_cast<ExternalBuffer::Command>(
      FindExtensionFunction("clEnqueueReleaseExternalMemObjectsKHR"));

  // A successful import takes the descriptor over.
  const int descriptor = fcntl(memory->Descriptor(), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) Fail("the process has no descriptor left");
  const cl_mem_properties properties[] = {CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
                                          static_cast<cl_mem_properties>(descriptor), 0};
  cl_int status = CL_SUCCESS;
  cl::Buffer imported(clCreateBufferWithProperties(
      device.Context()(), properties, memory->IsWritable() ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY,
      memory->Bytes(), nullptr, &status));
  if (status != CL_SUCCESS) close(descriptor);
  Check(status, "importing memory");
  return std::make_unique<ExternalBuffer>(queue_, std::move(imported), memory, acquire, release);
}

std::unique_ptr<DeviceBuffer> Importer::ImportByHostPointer(const Memory& memory, DeviceAccess access) {
  memory->BeginCpuAccess();
  const cl_mem_flags flags = access == DeviceAccess::kRead ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
  cl_int status = CL_SUCCESS;
  cl::Buffer imported(queue_->GetDevice().Context(), flags | CL_MEM_USE_HOST_PTR, memory->Bytes(),
                      memory->Address(), &status);
  Check(status, "importing memory");
  if (access == DeviceAccess::kReadWrite)
    return std::make_unique<UserBuffer>(queue_, std::move(imported), memory);
  return std::make_unique<MirroredBuffer>(queue_, std::move(imported), memory);
}

// Some loaders export an extension's functions and some do not; the platform always knows them.
void* Importer::FindExtensionFunction(const char* name) const {
  cl_platform_id platform = nullptr;
  Check(clGetDeviceInfo(queue_->GetDevice().Handle()(), CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
                        nullptr),
        "querying the driver");
  void* const function = clGetExtensionFunctionAddressForPlatform(platform, name);
  if (function == nullptr) Fail("the platform has no {}", name);
  return function;
}

void Importer::LogRoute(MemorySource source, Route route) {
  if (logged_.insert({source, route}).second)
    Log(LogLevel::kInfo, "using {} through {}", NameOf(source), NameOf(route));
}

}  // namespace clfuse
