// What a block of C++ in the manual may use without defining it. A block may also define these names anew.
#pragma once

#include <armnn/ArmNN.hpp>
#include <string>
#include <vector>

namespace clfuse::test {

// Each block is the body of a member function of a class derived from this one.
struct Context {
  const armnn::INetwork& network;
  armnn::IRuntimePtr runtime;
  armnn::NetworkId id;
  armnn::InputTensors inputs;
  armnn::OutputTensors outputs;
  int dma_buf;
};

}  // namespace clfuse::test
