#pragma once

#include <mutex>
#include <vector>

#include "runtime/report.hpp"

namespace clfuse {

// The layers that one Optimize left to other backends. Its thread may go on asking while another loads.
class DeclinedList {
 public:
  void Add(DeclinedLayer layer) {
    const std::lock_guard lock(mutex_);
    if (layers_.size() < kMostLayers) layers_.push_back(std::move(layer));
  }

  std::vector<DeclinedLayer> Layers() const {
    const std::lock_guard lock(mutex_);
    return layers_;
  }

 private:
  // An application may also ask about layers without ever calling Optimize.
  static constexpr size_t kMostLayers = 10000;

  mutable std::mutex mutex_;
  std::vector<DeclinedLayer> layers_;
};

}  // namespace clfuse
