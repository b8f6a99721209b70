#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl_half.h>

#include <cstdint>

namespace clfuse {

inline float HalfToFloat(uint16_t half) { return cl_half_to_float(half); }
inline uint16_t FloatToHalf(float value) { return cl_half_from_float(value, CL_HALF_RTE); }

}  // namespace clfuse
