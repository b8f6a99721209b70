#pragma once

#include <string>

#include "hosts/litert/abi.hpp"

namespace clfuse::litert {

// As in "CONV_2D", or the name of a custom operator.
std::string OperatorName(const abi::Registration& registration);

}  // namespace clfuse::litert
