#include "session/plan_cache.hpp"

#include <algorithm>

namespace clfuse {
namespace {

constexpr size_t kMostSignatures = 1024;
// A signature keeps coming if it has a quarter of a period's runs. Random sizes never do.
constexpr uint64_t kPeriod = 256;
constexpr uint64_t kManyUses = kPeriod / 4;

}  // namespace

PlanCache::Hit PlanCache::Find(const InputSignature& signature) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(signature);
  if (found == entries_.end()) return {};
  Entry& entry = found->second;
  entry.uses = entry.last_use / kPeriod == ++clock_ / kPeriod ? entry.uses + 1 : 1;
  entry.last_use = clock_;
  MoveToFront(entry.plan);
  return {entry.instance, entry.uses == kManyUses};
}

std::vector<std::shared_ptr<const CachedPlan>> PlanCache::Classes() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const CachedPlan>> classes;
  std::ranges::copy_if(plans_, std::back_inserter(classes),
                       [](const auto& plan) { return plan->shapes.has_value(); });
  return classes;
}

void PlanCache::MoveToFront(const CachedPlan* plan) {
  plans_.splice(plans_.begin(), plans_,
                std::ranges::find(plans_, plan, &std::shared_ptr<const CachedPlan>::get));
}

void PlanCache::Insert(const InputSignature& signature, std::shared_ptr<Instance> instance,
                       const std::shared_ptr<const CachedPlan>& plan) {
  std::unique_lock lock(mutex_);
  if (std::ranges::count(plans_, plan) == 0) plans_.push_back(plan);
  MoveToFront(plan.get());
  entries_[signature] = {std::move(instance), plan.get(), ++clock_};
  if (entries_.size() > kMostSignatures) {
    // Those of classes are made again without a build.
    const auto worth = [](const auto& entry) {
      return std::pair(entry.second.instance->IsExact(), entry.second.last_use);
    };
    entries_.erase(std::ranges::min_element(entries_, {}, worth));
  }
  if (plans_.size() <= most_plans_) return;
  const std::shared_ptr<const CachedPlan> oldest = std::move(plans_.back());
  plans_.pop_back();
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.plan == oldest.get(); });
  lock.unlock();  // Dropping it waits for the queue.
  oldest->loaded->RemoveFromReport();
}

}  // namespace clfuse
