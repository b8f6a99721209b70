// The driver's entry points, and the accounting that all calls share. An OpenCL object begins with a pointer
// to its driver's table of functions. Pointing that of each of PoCL's objects at our table brings every call
// here, with no handle to translate.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <tuple>
#include <type_traits>

#include "tests/driver/state.hpp"
#include "tests/driver/test_driver.hpp"

namespace clfuse::test::driver {
namespace {

cl_icd_dispatch pocl_table;
// PoCL's functions behind our rules.
cl_icd_dispatch ruled_table;
// Those behind the accounting.
cl_icd_dispatch exported_table;

void Adopt(void* object) { *static_cast<cl_icd_dispatch**>(object) = &exported_table; }

void Track(void* object) {
  if (object == nullptr) return;
  Adopt(object);
  Locked()->references[object] = 1;
}

// Counts a call, and returns the error to inject, if any.
cl_int Enter(const char* function) {
  const Locked state;
  ++state->calls[function];
  ++state->calls[""];
  Fault& fault = state->fault;
  if (!(fault.function.empty() || fault.function == function) || !fault.Strikes()) return CL_SUCCESS;
  fault.failed = function;
  return fault.code;
}

template <typename Result, typename... Args>
Result Account(const char* name, Result (*function)(Args...), std::type_identity_t<Args>... args) {
  const std::tuple<Args...> all(args...);
  if (const cl_int code = Enter(name); code != CL_SUCCESS) {
    if constexpr (std::is_pointer_v<Result>) {
      return Refuse(code, std::get<sizeof...(Args) - 1>(all));
    } else {
      return code;
    }
  }
  const Result result = function(args...);
  if constexpr (std::is_pointer_v<Result> && !std::is_same_v<Result, void*>) Track(result);
  if constexpr ((std::is_same_v<Args, cl_event*> || ...)) {
    cl_event* const event = std::get<cl_event*>(all);
    const bool succeeded = std::is_pointer_v<Result> == (result != Result{});
    if (succeeded && event != nullptr) Track(*event);
  }
  return result;
}

template <typename Object>
cl_int ChangeReferences(const char* name, cl_int (*function)(Object), Object object, int change) {
  {
    const Locked state;
    ++state->calls[name];
    const auto found = state->references.find(object);
    if (found == state->references.end()) return state->Violation(std::string(name) + " on a dead object");
    found->second += change;
    if (found->second == 0) {
      state->references.erase(found);
      if constexpr (std::is_same_v<Object, cl_mem>) ForgetBuffer(*state, object);
      if constexpr (std::is_same_v<Object, cl_kernel>) state->arguments.erase(object);
      if constexpr (std::is_same_v<Object, cl_event>) state->killed_events.erase(object);
    }
  }
  return function(object);
}

cl_platform_id Platform();

cl_int GetPlatformIds(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  if (Platform() == nullptr) return CL_PLATFORM_NOT_FOUND_KHR;
  if (platforms != nullptr && capacity > 0) platforms[0] = Platform();
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int GetDeviceIds(cl_platform_id platform, cl_device_type wanted, cl_uint capacity, cl_device_id* devices,
                    cl_uint* count) {
  const cl_device_type type =
      Locked()->settings.Answer<cl_device_type>(CL_DEVICE_TYPE).value_or(CL_DEVICE_TYPE_CPU);
  if ((wanted & (type | CL_DEVICE_TYPE_DEFAULT)) == 0) return CL_DEVICE_NOT_FOUND;
  cl_device_id device = nullptr;
  if (const cl_int code = Pocl().clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr))
    return code;
  static std::once_flag adopted;
  std::call_once(adopted, Adopt, device);
  if (devices != nullptr && capacity > 0) devices[0] = device;
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

// A function that takes the arguments of `function` and accounts for it as `name`.
#define ACCOUNTED(name, function) [](auto... args) { return Account(#name, function, args...); }

void* GetExtensionFunction(cl_platform_id, const char* text) {
  const std::string_view name = text;
  const Locked state;
  if (name == "clImportMemoryARM" && state->settings.Has("cl_arm_import_memory")) {
    const decltype(&ImportMemoryArm) function = ACCOUNTED(clImportMemoryARM, ImportMemoryArm);
    return reinterpret_cast<void*>(function);
  }
  if (!state->settings.Has("cl_khr_external_memory")) return nullptr;
  decltype(&AcquireExternal) function = nullptr;
  if (name == "clEnqueueAcquireExternalMemObjectsKHR") {
    function = ACCOUNTED(clEnqueueAcquireExternalMemObjectsKHR, AcquireExternal);
  } else if (name == "clEnqueueReleaseExternalMemObjectsKHR") {
    function = ACCOUNTED(clEnqueueReleaseExternalMemObjectsKHR, ReleaseExternal);
  }
  return reinterpret_cast<void*>(function);
}

// The functions that are not listed go straight to PoCL.
void FillTables() {
  ruled_table = pocl_table;
  ruled_table.clGetDeviceIDs = GetDeviceIds;
  ruled_table.clCreateBufferWithProperties = CreateBufferWithProperties;
  AddDeviceRules(ruled_table);
  AddBufferRules(ruled_table);

  exported_table = ruled_table;
  exported_table.clGetPlatformIDs = GetPlatformIds;
  exported_table.clGetExtensionFunctionAddressForPlatform = GetExtensionFunction;
  // With clGetPlatformIDs, this entry would tell the loader of cl_khr_icd 2.0, which keeps no table in
  // objects.
  exported_table.clUnloadCompiler = [] { return CL_SUCCESS; };
#define CALL(name) exported_table.name = ACCOUNTED(name, ruled_table.name)
#define CHANGE(name, change) \
  exported_table.name = [](auto object) { return ChangeReferences(#name, pocl_table.name, object, change); }
#define OBJECT(kind)         \
  CHANGE(clRetain##kind, 1); \
  CHANGE(clRelease##kind, -1)
  // clang-format off
  OBJECT(Context); OBJECT(CommandQueue); OBJECT(MemObject); OBJECT(Program); OBJECT(Kernel); OBJECT(Event);
  CALL(clGetPlatformInfo); CALL(clGetDeviceIDs); CALL(clGetDeviceInfo);
  CALL(clCreateContext); CALL(clGetContextInfo);
  CALL(clCreateCommandQueue); CALL(clCreateCommandQueueWithProperties); CALL(clGetCommandQueueInfo);
  CALL(clCreateBuffer); CALL(clCreateBufferWithProperties); CALL(clCreateSubBuffer); CALL(clGetMemObjectInfo);
  CALL(clSetMemObjectDestructorCallback);
  CALL(clCreateProgramWithSource); CALL(clCreateProgramWithBinary); CALL(clBuildProgram);
  CALL(clGetProgramInfo); CALL(clGetProgramBuildInfo);
  CALL(clCreateKernel); CALL(clSetKernelArg); CALL(clGetKernelInfo); CALL(clGetKernelWorkGroupInfo);
  CALL(clEnqueueReadBuffer); CALL(clEnqueueWriteBuffer); CALL(clEnqueueCopyBuffer); CALL(clEnqueueFillBuffer);
  CALL(clEnqueueMapBuffer); CALL(clEnqueueUnmapMemObject); CALL(clEnqueueNDRangeKernel);
  CALL(clEnqueueMarkerWithWaitList); CALL(clEnqueueBarrierWithWaitList);
  CALL(clFlush); CALL(clWaitForEvents); CALL(clGetEventInfo); CALL(clGetEventProfilingInfo);
  // clang-format on
  exported_table.clFinish = [](cl_command_queue queue) {
    const cl_int code = Account("clFinish", pocl_table.clFinish, queue);
    const bool lost = code != CL_SUCCESS && Locked()->fault.times == TestDriver::kForever;
    if (lost) pocl_table.clFinish(queue);
    return code;
  };
}

cl_platform_id OpenPocl() {
  std::string library = "libpocl.so.2";
  if (std::ifstream file("/etc/OpenCL/vendors/pocl.icd"); file) file >> library;
  if (const char* chosen = std::getenv("CL_TEST_DRIVER_POCL")) library = chosen;
  void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const lookup = handle != nullptr ? dlsym(handle, "clGetExtensionFunctionAddress") : nullptr;
  if (lookup == nullptr) {
    std::fprintf(stderr, "OpenCL test driver: cannot load PoCL: %s\n", dlerror());
    return nullptr;
  }
  const auto get_platforms = reinterpret_cast<decltype(&GetPlatformIds)>(
      reinterpret_cast<void* (*)(const char*)>(lookup)("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  if (get_platforms == nullptr || get_platforms(1, &platform, nullptr) != CL_SUCCESS) return nullptr;
  pocl_table = **reinterpret_cast<cl_icd_dispatch**>(platform);
  FillTables();
  Adopt(platform);
  return platform;
}

cl_platform_id Platform() {
  static auto* const platform = OpenPocl();
  return platform;
}

cl_int GetPlatformInfo(cl_platform_id platform, cl_platform_info query, size_t capacity, void* value,
                       size_t* bytes) {
  return pocl_table.clGetPlatformInfo(platform, query, capacity, value, bytes);
}

}  // namespace

const cl_icd_dispatch& Pocl() { return pocl_table; }

}  // namespace clfuse::test::driver

// The one symbol that the loader needs.
extern "C" __attribute__((visibility("default"))) void* clGetExtensionFunctionAddress(const char* text) {
  namespace driver = clfuse::test::driver;
  const std::string_view name = text;
  if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(driver::GetPlatformIds);
  if (name == "clGetPlatformInfo") return reinterpret_cast<void*>(driver::GetPlatformInfo);
  return nullptr;
}
