#include "runtime/opencl.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <tuple>

namespace clfuse {
namespace {

std::atomic<void*> current_library = nullptr;
std::atomic<bool> library_is_kept = false;
std::atomic<bool> forked = false;
std::atomic<bool> exiting = false;

template <typename Function>
struct Signature;

template <typename Returned, typename... Args>
struct Signature<Returned(Args...)> {
  using Result = Returned;
  template <size_t kIndex>
  using Arg = std::tuple_element_t<kIndex, std::tuple<Args...>>;

  // Fails as OpenCL does when the function is out of reach: by the result, or through a last cl_int*.
  static Result Call(std::atomic<void*>& kept_address, const char* name, Args... args) {
    if (!exiting && !forked && current_library != nullptr) {
      void* address = kept_address;
      if (address == nullptr) {
        address = dlsym(current_library, name);
        if (library_is_kept) kept_address = address;
      }
      if (address != nullptr) return reinterpret_cast<Result (*)(Args...)>(address)(args...);
    }
    if constexpr (std::is_same_v<Result, cl_int>) {
      return CL_INVALID_OPERATION;
    } else {
      if constexpr (std::is_same_v<Arg<sizeof...(Args) - 1>, cl_int*>) {
        if (cl_int* status = std::get<sizeof...(Args) - 1>(std::tuple(args...)))
          *status = CL_INVALID_OPERATION;
      }
      return nullptr;
    }
  }
};

}  // namespace

OpenClLibrary LoadOpenClLibrary(const std::string& name) {
  void* const handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle != nullptr && dlsym(handle, "clGetPlatformIDs") != nullptr) return {.handle = handle};
  return {.failure = dlerror()};  // NOLINT(concurrency-mt-unsafe): glibc keeps it per thread.
}

void TryOpenClLibrary(void* library) { current_library = library; }

void KeepOpenClLibrary(void* library) {
  current_library = library;
  library_is_kept = true;
}

void* KeptOpenClLibrary() { return library_is_kept ? current_library.load() : nullptr; }

void ForbidOpenClAfterForkAndAtExit() {
  [[maybe_unused]] static const int at_fork = pthread_atfork(nullptr, nullptr, [] { forked = true; });
  // Handlers run in reverse order, so this one comes before the drivers' own.
  [[maybe_unused]] static const int at_exit = std::atexit([] { exiting = true; });
}

bool IsForkedChild() { return forked; }

}  // namespace clfuse

// The functions that CLHPP calls, hidden from the rest of the process. Each takes its signature from
// <CL/cl.h>.
// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define CLFUSE_EACH_1(f, name) f(name, 0)
#define CLFUSE_EACH_2(f, name) CLFUSE_EACH_1(f, name), f(name, 1)
#define CLFUSE_EACH_3(f, name) CLFUSE_EACH_2(f, name), f(name, 2)
#define CLFUSE_EACH_4(f, name) CLFUSE_EACH_3(f, name), f(name, 3)
#define CLFUSE_EACH_5(f, name) CLFUSE_EACH_4(f, name), f(name, 4)
#define CLFUSE_EACH_6(f, name) CLFUSE_EACH_5(f, name), f(name, 5)
#define CLFUSE_EACH_7(f, name) CLFUSE_EACH_6(f, name), f(name, 6)
#define CLFUSE_EACH_8(f, name) CLFUSE_EACH_7(f, name), f(name, 7)
#define CLFUSE_EACH_9(f, name) CLFUSE_EACH_8(f, name), f(name, 8)
#define CLFUSE_EACH_10(f, name) CLFUSE_EACH_9(f, name), f(name, 9)
#define CLFUSE_PARAMETER(name, i) clfuse::Signature<decltype(name)>::Arg<i> a##i
#define CLFUSE_ARGUMENT(name, i) a##i
#define CLFUSE_FORWARD(name, count)                                                             \
  clfuse::Signature<decltype(name)>::Result name(CLFUSE_EACH_##count(CLFUSE_PARAMETER, name)) { \
    static std::atomic<void*> address = nullptr;                                                \
    return clfuse::Signature<decltype(name)>::Call(address, #name,                              \
                                                   CLFUSE_EACH_##count(CLFUSE_ARGUMENT, name)); \
  }

CLFUSE_FORWARD(clBuildProgram, 6)
CLFUSE_FORWARD(clCreateBuffer, 5)
CLFUSE_FORWARD(clCreateBufferWithProperties, 6)
CLFUSE_FORWARD(clCreateCommandQueue, 4)
CLFUSE_FORWARD(clCreateCommandQueueWithProperties, 4)
CLFUSE_FORWARD(clCreateContext, 6)
CLFUSE_FORWARD(clCreateKernel, 3)
CLFUSE_FORWARD(clCreateProgramWithBinary, 7)
CLFUSE_FORWARD(clCreateProgramWithSource, 5)
CLFUSE_FORWARD(clEnqueueMapBuffer, 10)
CLFUSE_FORWARD(clEnqueueNDRangeKernel, 9)
CLFUSE_FORWARD(clEnqueueReadBuffer, 9)
CLFUSE_FORWARD(clEnqueueUnmapMemObject, 6)
CLFUSE_FORWARD(clEnqueueWriteBuffer, 9)
CLFUSE_FORWARD(clFinish, 1)
CLFUSE_FORWARD(clFlush, 1)
CLFUSE_FORWARD(clGetContextInfo, 5)
CLFUSE_FORWARD(clGetDeviceIDs, 5)
CLFUSE_FORWARD(clGetDeviceInfo, 5)
CLFUSE_FORWARD(clGetEventInfo, 5)
CLFUSE_FORWARD(clGetEventProfilingInfo, 5)
CLFUSE_FORWARD(clGetExtensionFunctionAddressForPlatform, 2)
CLFUSE_FORWARD(clGetKernelWorkGroupInfo, 6)
CLFUSE_FORWARD(clGetPlatformIDs, 3)
CLFUSE_FORWARD(clGetPlatformInfo, 5)
CLFUSE_FORWARD(clGetProgramBuildInfo, 6)
CLFUSE_FORWARD(clGetProgramInfo, 5)
CLFUSE_FORWARD(clReleaseCommandQueue, 1)
CLFUSE_FORWARD(clReleaseContext, 1)
CLFUSE_FORWARD(clReleaseEvent, 1)
CLFUSE_FORWARD(clReleaseKernel, 1)
CLFUSE_FORWARD(clReleaseMemObject, 1)
CLFUSE_FORWARD(clReleaseProgram, 1)
CLFUSE_FORWARD(clRetainCommandQueue, 1)
CLFUSE_FORWARD(clRetainContext, 1)
CLFUSE_FORWARD(clRetainEvent, 1)
CLFUSE_FORWARD(clRetainKernel, 1)
CLFUSE_FORWARD(clRetainMemObject, 1)
CLFUSE_FORWARD(clRetainProgram, 1)
CLFUSE_FORWARD(clSetKernelArg, 4)
CLFUSE_FORWARD(clWaitForEvents, 2)

// Only sub-devices are counted, and a platform older than 1.2 lacks these.
cl_int clRetainDevice(cl_device_id /*device*/) { return CL_SUCCESS; }
cl_int clReleaseDevice(cl_device_id /*device*/) { return CL_SUCCESS; }
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
