#pragma once

#include <armnn/backends/ITensorHandle.hpp>
#include <vector>

namespace armnn::experimental {

// NOLINTBEGIN(readability-identifier-naming): the host's headers use these names.
struct WorkingMemDescriptor {
  std::vector<ITensorHandle*> m_Inputs;
  std::vector<ITensorHandle*> m_Outputs;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace armnn::experimental
