#include "session/partition.hpp"

#include <algorithm>

#include "session/large_stack.hpp"

namespace clfuse {

std::shared_ptr<Instance> Partition::For(const InputSignature& signature) {
  if (std::shared_ptr<Instance> known = Find(signature)) return known;
  const std::lock_guard lock(load_mutex_);
  if (std::shared_ptr<Instance> loaded_meanwhile = Find(signature)) return loaded_meanwhile;

  LoweredPartition lowered;
  RunOnLargeStack([&] { lowered = lower_(signature); });
  auto instance = std::make_shared<Instance>(model_, lowered.graph, std::move(lowered.host_notes));
  Insert({signature, instance});
  model_->Save();
  return instance;
}

std::shared_ptr<Instance> Partition::Find(const InputSignature& signature) {
  const std::lock_guard lock(entries_mutex_);
  const auto found = std::ranges::find(entries_, signature, &Entry::signature);
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->instance;
}

void Partition::Insert(Entry entry) {
  std::unique_lock lock(entries_mutex_);
  entries_.push_front(std::move(entry));
  if (entries_.size() <= capacity_) return;
  const std::shared_ptr<Instance> oldest = std::move(entries_.back().instance);
  entries_.pop_back();
  lock.unlock();  // Dropping it waits for the queue.
  oldest->RemoveFromReport();
}

}  // namespace clfuse
