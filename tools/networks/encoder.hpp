#pragma once

#include "tools/networks/network.hpp"

namespace clfuse::tools {

struct EncoderSize {
  unsigned blocks = 1;
  unsigned width = 1;
  unsigned heads = 1;
  unsigned tokens = 1;
  unsigned batch = 1;
};

// A transformer with its norms first, spelled in the operators that TensorFlow's converter emits.
LayerList DescribeEncoder(const EncoderSize& size);

}  // namespace clfuse::tools
