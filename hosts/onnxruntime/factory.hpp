#pragma once

#include "hosts/onnxruntime/api.hpp"

namespace clfuse::ort {

// Offers the OpenCL devices, and makes a Provider for each session. It lives as long as the process.
OrtEpFactory& TheFactory();

}  // namespace clfuse::ort
