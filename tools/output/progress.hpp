#pragma once

#include <string>
#include <thread>

namespace clfuse::tools {

// While it lives, and only if standard error is a terminal, shows there what is being done and for how long.
// Work that ends within a second shows nothing.
class Progress {
 public:
  explicit Progress(const std::string& activity);

 private:
  std::jthread ticker_;
};

}  // namespace clfuse::tools
