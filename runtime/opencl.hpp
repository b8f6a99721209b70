// The one way to include OpenCL. Its functions are defined in opencl.cpp, and pass each call to the ICD
// loader or a driver's own library.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 300
// We need only 1.2. But the CLHPP of February 2023 does not compile with that as its minimum, and with a
// lower one it crashes when a version query fails. So queues are created through the C function.
#define CL_HPP_MINIMUM_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/opencl.hpp>
#include <string>
#include <string_view>

namespace clfuse {

struct OpenClLibrary {
  // Null if it does not load, or does not offer OpenCL.
  void* handle = nullptr;
  std::string failure;
};

// A library is never unloaded, since a driver may have started threads.
OpenClLibrary LoadOpenClLibrary(const std::string& name);

// OpenCL calls go to the library that was tried last, until one is kept for good. None succeeds before that.
void TryOpenClLibrary(void* library);
void KeepOpenClLibrary(void* library);
void* KeptOpenClLibrary();

// Makes every OpenCL call fail in a forked child, where a driver would wait for threads that are gone, and
// once the process has begun to exit: a runtime held in a global is destroyed after the drivers are. Call it
// when they have been loaded.
void ForbidOpenClAfterForkAndAtExit();
bool IsForkedChild();
inline constexpr const char* kForkAdvice =
    "OpenCL cannot be used in a process that was forked after its parent had used it. Fork first, or start "
    "the "
    "child with exec, as Python's \"spawn\" does";

// Such as "CL_OUT_OF_RESOURCES (-5)".
std::string DescribeStatus(cl_int status);

[[noreturn]] void FailOpenCl(cl_int status, std::string_view step);

// Throws an Error that names the status and the step, such as "launching a kernel".
inline void Check(cl_int status, std::string_view step) {
  if (status != CL_SUCCESS) FailOpenCl(status, step);
}

// getInfo, checked.
template <cl_uint kName, typename Object>
auto Query(const Object& object) {
  cl_int status = CL_SUCCESS;
  auto value = object.template getInfo<kName>(&status);
  Check(status, "querying the driver");
  return value;
}

}  // namespace clfuse
