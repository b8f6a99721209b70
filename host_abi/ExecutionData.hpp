// This folder holds all that is bound to Arm NN's ABI 33 and missing from its installed headers. It is on the
// include path, since those headers ask for the four PascalCase files by name.
#pragma once

namespace armnn::experimental {

struct ExecutionData {
  void* m_Data;  // NOLINT(readability-identifier-naming): the host's headers use this name.
};

}  // namespace armnn::experimental
