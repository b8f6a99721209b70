#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl_half.h>

#include <bit>
#include <cmath>
#include <cstdint>

namespace clfuse {

inline float HalfToFloat(uint16_t half) { return cl_half_to_float(half); }
inline uint16_t FloatToHalf(float value) { return cl_half_from_float(value, CL_HALF_RTE); }

// A bfloat16 is the upper half of a float. Ties go to even.
inline float BfloatToFloat(uint16_t bfloat) { return std::bit_cast<float>(uint32_t{bfloat} << 16U); }
inline uint16_t FloatToBfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return static_cast<uint16_t>((std::isnan(value) ? bits | 0x400000U : bits + 0x7fffU + (bits >> 16U & 1U)) >>
                               16U);
}

}  // namespace clfuse
