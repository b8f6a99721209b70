#pragma once

#include <string_view>

#include "support/options.hpp"

namespace clfuse::litert {

struct Settings {
  // Takes a key of Arm NN's delegate or of our own table. Throws an Error that names what is wrong.
  void Set(std::string_view key, std::string_view value);

  Options options;
  // False if `backends` asks for CPUs alone.
  bool wants_gpu = true;
  // A node that we cannot take is an error.
  bool forbids_fallback = false;
};

}  // namespace clfuse::litert
