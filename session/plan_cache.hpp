#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "session/capacity_class.hpp"
#include "session/instance.hpp"

namespace clfuse {

// A loaded plan, with its class unless it is exact.
struct CachedPlan {
  std::shared_ptr<LoadedPlan> loaded;
  std::optional<CapacityClass> shapes{};
};

// The plans that were used last, and an Instance of one for each of the last signatures. Thread-safe.
class PlanCache {
 public:
  struct Hit {
    // Null if there is none.
    std::shared_ptr<Instance> instance;
    // Whether the signature has just proved to be a good part of all runs.
    bool keeps_coming = false;
  };

  explicit PlanCache(size_t most_plans) : most_plans_(most_plans) {}

  Hit Find(const InputSignature& signature);
  // The one used last is first.
  std::vector<std::shared_ptr<const CachedPlan>> Classes() const;
  // Replaces what the signature had. `plan` may be new.
  void Insert(const InputSignature& signature, std::shared_ptr<Instance> instance,
              const std::shared_ptr<const CachedPlan>& plan);

 private:
  struct Entry {
    std::shared_ptr<Instance> instance;
    const CachedPlan* plan = nullptr;
    // When it was last used, and how often in the period of that.
    uint64_t last_use = 0;
    uint64_t uses = 0;
  };

  void MoveToFront(const CachedPlan* plan);

  const size_t most_plans_;
  mutable std::mutex mutex_;
  std::list<std::shared_ptr<const CachedPlan>> plans_;
  std::map<InputSignature, Entry> entries_;
  uint64_t clock_ = 0;
};

}  // namespace clfuse
