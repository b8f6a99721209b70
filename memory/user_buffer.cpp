#include "memory/user_buffer.hpp"

#include <algorithm>
#include <cstring>

#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

constexpr const char* kCopySource = R"(
kernel void copy_in(global uchar* to, global const uchar* from, uint offset, uint bytes) {
  const uint i = get_global_id(0);
  if (i < bytes) to[offset + i] = from[i];
})";
constexpr int kCopyGroupSize = 64;

}  // namespace

UserBuffer::UserBuffer(std::shared_ptr<Queue> queue, cl::Buffer memory,
                       const std::shared_ptr<UserMemory>& user_memory)
    : UserMemoryHolder{user_memory},
      DeviceBuffer(std::move(queue), std::move(memory), user_memory->Bytes()) {}

void* UserBuffer::Map() {
  GetQueue().Wait();
  user->BeginCpuAccess();
  return user->Address();
}

void UserBuffer::Unmap() { user->EndCpuAccess(); }

void ArmBuffer::Write(size_t offset, const void* data, size_t bytes) {
  if (bytes == 0) return;
  std::memcpy(static_cast<std::byte*>(Map()) + offset, data, bytes);
  Unmap();
}

cl::Kernel ProtectedBuffer::BuildCopyKernel(const Device& device) {
  constexpr std::string_view kStep = "building the kernel that fills protected memory";
  cl_int status = CL_SUCCESS;
  const cl::Program program(device.Context(), kCopySource, false, &status);
  Check(status, kStep);
  Check(clBuildProgram(program(), 1, &device.Handle()(), "", nullptr, nullptr), kStep);
  cl::Kernel kernel(program, "copy_in", &status);
  Check(status, kStep);
  return kernel;
}

ProtectedBuffer::ProtectedBuffer(std::shared_ptr<Queue> queue, cl::Buffer memory,
                                 const std::shared_ptr<UserMemory>& user_memory, cl::Kernel copy)
    : UserBuffer(std::move(queue), std::move(memory), user_memory), copy_(std::move(copy)) {}

void ProtectedBuffer::Write(size_t offset, const void* data, size_t bytes) {
  if (bytes == 0) return;
  if (offset + bytes > UINT32_MAX - kCopyGroupSize) Fail("a block of protected memory exceeds 4 GiB");
  constexpr std::string_view kStep = "filling protected memory";
  const Device& device = GetQueue().GetDevice();
  cl_int status = CL_SUCCESS;
  const cl::Buffer from(device.Context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes,
                        const_cast<void*>(data), &status);
  Check(status, kStep);
  Check(copy_.setArg(0, Memory()), kStep);
  Check(copy_.setArg(1, from), kStep);
  Check(copy_.setArg(2, static_cast<cl_uint>(offset)), kStep);
  Check(copy_.setArg(3, static_cast<cl_uint>(bytes)), kStep);
  const size_t group = std::min(kCopyGroupSize, device.Info().profile.max_group_size);
  Check(GetQueue().Commands().enqueueNDRangeKernel(copy_, cl::NullRange, RoundUp(bytes, group), group,
                                                   nullptr, GetQueue().NextEvent()),
        kStep);
}

void* ProtectedBuffer::Map() {
  if (written_by_kernels_) {
    Fail(
        "a result may not leave protected memory: export every output as DmaBufProtected, and keep all "
        "layers that follow GpuAcc's on GpuAcc");
  }
  input_.resize(Bytes());
  return input_.data();
}

ExternalBuffer::ExternalBuffer(std::shared_ptr<Queue> queue, cl::Buffer memory,
                               const std::shared_ptr<UserMemory>& user_memory, Command acquire,
                               Command release)
    : UserBuffer(std::move(queue), std::move(memory), user_memory), acquire_(acquire), release_(release) {}

cl_int ExternalBuffer::SetAcquired(bool acquired) {
  if (acquired == acquired_) return CL_SUCCESS;
  const cl_int status =
      (acquired ? acquire_ : release_)(GetQueue().Commands()(), 1, &Memory()(), 0, nullptr, nullptr);
  if (status == CL_SUCCESS) acquired_ = acquired;
  return status;
}

void* ExternalBuffer::Map() {
  EndUse(DeviceAccess::kRead);  // A failed run may have left it acquired.
  return UserBuffer::Map();
}

void MirroredBuffer::BeginUse(DeviceAccess access) {
  user->BeginCpuAccess();
  if (access != DeviceAccess::kWrite) Write(0, user->Address(), Bytes());
}

void MirroredBuffer::EndUse(DeviceAccess access) {
  if (access == DeviceAccess::kRead) return;
  Check(GetQueue().Commands().enqueueReadBuffer(Memory(), CL_FALSE, 0, Bytes(), user->Address(), nullptr,
                                                GetQueue().NextEvent()),
        "downloading a tensor");
}

}  // namespace clfuse
