// One kind of buffer for each way in which data passes between the application's memory and the kernels.
#pragma once

#include <memory>
#include <vector>

#include "memory/user_memory.hpp"
#include "runtime/buffer.hpp"
#include "runtime/opencl.hpp"

namespace clfuse {

// A base class, so that it dies after DeviceBuffer has waited for the device and released the OpenCL object.
struct UserMemoryHolder {
  std::shared_ptr<UserMemory> user;
};

// As it is, it suits memory that only kernels and OpenCL commands touch.
class UserBuffer : protected UserMemoryHolder, public DeviceBuffer {
 public:
  UserBuffer(std::shared_ptr<Queue> queue, cl::Buffer memory, const std::shared_ptr<UserMemory>& user_memory);

  void* Map() override;
  void Unmap() override;
};

// From clImportMemoryARM. Drivers before version 1.1 of the extension allow no command on it but kernels.
class ArmBuffer : public UserBuffer {
 public:
  using UserBuffer::UserBuffer;

  void Write(size_t offset, const void* data, size_t bytes) override;
};

// From clImportMemoryARM too. Data only ever goes in, by way of a kernel.
class ProtectedBuffer : public UserBuffer {
 public:
  static cl::Kernel BuildCopyKernel(const Device& device);

  ProtectedBuffer(std::shared_ptr<Queue> queue, cl::Buffer memory,
                  const std::shared_ptr<UserMemory>& user_memory, cl::Kernel copy);

  void BeginUse(DeviceAccess access) override { written_by_kernels_ |= access != DeviceAccess::kRead; }
  void Write(size_t offset, const void* data, size_t bytes) override;
  // For an ordinary input, gives ordinary memory that Unmap copies in. Throws for what kernels have written.
  void* Map() override;
  void Unmap() override { Write(0, input_.data(), input_.size()); }

 private:
  cl::Kernel copy_;
  std::vector<std::byte> input_;
  bool written_by_kernels_ = false;
};

// From cl_khr_external_memory, which lends memory to OpenCL between an acquire and a release.
class ExternalBuffer : public UserBuffer {
 public:
  using Command = cl_int (*)(cl_command_queue, cl_uint, const cl_mem*, cl_uint, const cl_event*, cl_event*);

  ExternalBuffer(std::shared_ptr<Queue> queue, cl::Buffer memory,
                 const std::shared_ptr<UserMemory>& user_memory, Command acquire, Command release);
  ~ExternalBuffer() override { SetAcquired(false); }

  void BeginUse(DeviceAccess /*access*/) override { Check(SetAcquired(true), "acquiring a dma-buf"); }
  void EndUse(DeviceAccess /*access*/) override { Check(SetAcquired(false), "releasing a dma-buf"); }
  void* Map() override;

 private:
  cl_int SetAcquired(bool acquired);

  Command acquire_;
  Command release_;
  bool acquired_ = false;
};

// Written from the application's memory before each run, or read into it afterwards. That also serves
// CL_MEM_USE_HOST_PTR: OpenCL defines these commands on the host pointer itself as the way to bring either
// side up to date, and a driver that works in place has nothing to copy.
class MirroredBuffer : public UserBuffer {
 public:
  using UserBuffer::UserBuffer;

  // Only for a staged copy, between runs.
  void Mirror(std::shared_ptr<UserMemory> user_memory) { user = std::move(user_memory); }

  void BeginUse(DeviceAccess access) override;
  void EndUse(DeviceAccess access) override;
};

}  // namespace clfuse
