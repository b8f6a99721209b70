#pragma once

#include <map>
#include <memory>

#include "runtime/buffer.hpp"
#include "support/hash.hpp"

namespace clfuse {

// The filled blocks of weights on one queue, by Block::contents, so that all plans of a model share them. A
// block goes with the last executable that reads it. For one thread at a time.
class WeightStore {
 public:
  // Null if it is not there.
  std::shared_ptr<DeviceBuffer> Find(const Digest& contents) const {
    const auto found = blocks_.find(contents);
    return found == blocks_.end() ? nullptr : found->second.lock();
  }

  void Add(const Digest& contents, const std::shared_ptr<DeviceBuffer>& block) { blocks_[contents] = block; }

  void ForgetUnused() {
    std::erase_if(blocks_, [](const auto& entry) { return entry.second.expired(); });
  }

 private:
  std::map<Digest, std::weak_ptr<DeviceBuffer>> blocks_;
};

}  // namespace clfuse
