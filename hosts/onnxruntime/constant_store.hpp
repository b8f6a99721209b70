#pragma once

#include <memory>
#include <string>

#include "hosts/onnxruntime/network.hpp"

namespace clfuse::ort {

// Keeps the constants of a network that may be lowered again, after ONNX Runtime has freed them.
//
// The device has its own copy, so many constants go to a file without a name and are mapped from there. They
// take memory only while a new shape is compiled.
class ConstantStore {
 public:
  // Copies the constants, and points `network` at the copies. The file is in `folder`, or else in the
  // temporary folder; if neither has room, the copies stay in memory.
  ConstantStore(Network& network, const std::string& folder);

  // Gives back the memory that reading has taken.
  void Evict() const;

 private:
  std::shared_ptr<char> bytes_;
  size_t size_ = 0;
  bool is_mapped_ = false;
};

}  // namespace clfuse::ort
