// The one way to include OpenCL. Its functions are defined in opencl.cpp, and pass each call to the ICD
// loader.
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

// Opens libOpenCL.so.1. Returns the system's reason if it cannot, else "". No OpenCL call succeeds before
// this has.
std::string OpenIcdLoader();

// Makes every OpenCL call fail once the process has begun to exit: a runtime held in a global is destroyed
// after the drivers are. Call it when they have been loaded.
void ForbidOpenClAtExit();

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
