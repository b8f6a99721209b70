#pragma once

#include <mutex>
#include <vector>

#include "runtime/report.hpp"
#include "support/log.hpp"

namespace clfuse {

// The layers of one model that are left to the host, and why. Thread-safe.
class DeclinedList {
 public:
  // Also logs it, at the level info.
  void Add(DeclinedLayer layer) {
    Log(LogLevel::kInfo, "declined {}: {}", layer.type, layer.reason);
    const std::lock_guard lock(mutex_);
    if (layers_.size() < kMostLayers) layers_.push_back(std::move(layer));
  }

  std::vector<DeclinedLayer> Layers() const {
    const std::lock_guard lock(mutex_);
    return layers_;
  }

 private:
  // An application may go on asking about layers without ever loading a model.
  static constexpr size_t kMostLayers = 10000;

  mutable std::mutex mutex_;
  std::vector<DeclinedLayer> layers_;
};

}  // namespace clfuse
