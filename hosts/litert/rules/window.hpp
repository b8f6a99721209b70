#pragma once

#include "hosts/litert/abi_params.hpp"
#include "ops/window.hpp"

namespace clfuse::litert {

inline ops::Padding Translate(abi::Padding padding) {
  Require(padding == abi::Padding::kSame || padding == abi::Padding::kValid, "its padding is unknown");
  return padding == abi::Padding::kSame ? ops::Padding::kSameUpper : ops::Padding::kExplicit;
}

inline ops::Window PlanarWindow(const abi::Sliding& sliding, int64_t row_dilation = 1,
                                int64_t column_dilation = 1) {
  return {{1, sliding.stride_height, row_dilation}, {1, sliding.stride_width, column_dilation}};
}

}  // namespace clfuse::litert
