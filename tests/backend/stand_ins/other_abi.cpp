// All that gives a newer Arm NN away.
#include <armnn/Utils.hpp>

__attribute__((visibility("default"))) const std::string armnn::GetVersion() { return "36.0.0"; }
