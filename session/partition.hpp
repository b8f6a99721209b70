#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "session/plan_cache.hpp"
#include "session/shape_lists.hpp"

namespace clfuse {

// A group of a host's nodes whose shapes may change from run to run. Thread-safe.
//
// Its first shape gets an exact plan. Once extents have been seen to change, a new shape gets a CapacityClass
// along those, or an exact plan where there is none. A shape of a class that keeps coming gets its exact plan
// too, which is built in the background. It keeps the plans that were used last. The kernels of the others
// stay with the model.
class Partition {
 public:
  // It is called one call at a time, on a thread with a large stack while the caller of Prepare or For waits,
  // and also for shapes that no run has had.
  using Lowering = PartitionLowering;

  static constexpr size_t kDefaultCapacity = 24;

  Partition(std::shared_ptr<Model> model, Lowering lower, size_t capacity = kDefaultCapacity)
      : model_(std::move(model)), lower_(std::move(lower)), plans_(capacity) {}

  // Loads what the option Shapes names, and the plans that earlier processes needed. Call it once, before
  // For. `identity` tells the partition from those of other models; where it fails to, that costs only time.
  // `key` is that of the signatures to load and remember.
  void Prepare(std::string_view identity, std::span<const DeclaredInput> inputs, const std::string& key);

  // Call it for each run. For a signature that no plan serves, lowers, loads and saves the model. If that
  // throws, the partition is as it was. The instance stays good for its holder after the partition has
  // dropped it.
  std::shared_ptr<Instance> For(const InputSignature& signature);

 private:
  using PlanPointer = std::shared_ptr<const CachedPlan>;

  LoweredPartition Lower(const InputSignature& signature);
  LoweredPartition LowerExactly(const InputSignature& signature);
  std::shared_ptr<Instance> Keep(const InputSignature& signature, const PlanPointer& plan,
                                 LoadedPlan::Extents extents, std::any notes);
  // These two return null if they cannot serve the signature.
  std::shared_ptr<Instance> Derive(const InputSignature& signature);
  std::shared_ptr<Instance> Match(const InputSignature& signature, const std::vector<PlanPointer>& classes);

  // Each falls back on those that follow it.
  std::shared_ptr<Instance> Load(const InputSignature& signature, bool remembers);
  std::shared_ptr<Instance> LoadNew(const InputSignature& signature, std::span<const InputSignature> earlier);
  std::shared_ptr<Instance> LoadClass(const InputSignature& signature, const ShapeFamily& family,
                                      std::span<const InputSignature> earlier);
  std::shared_ptr<Instance> LoadExact(const InputSignature& signature, LoweredPartition lowered,
                                      LoadedPlan::WarmUp warm_up = LoadedPlan::WarmUp::kOnModelQueue);
  void LoadExactInBackground(const InputSignature& signature);
  void Remember() const;

  const std::shared_ptr<Model> model_;
  const Lowering lower_;
  std::mutex lower_mutex_;
  PlanCache plans_;

  std::mutex load_mutex_;
  // The signatures that needed a new plan, in order. They alone decide the classes, so that loading them
  // again gives the same kernels.
  std::vector<InputSignature> history_;
  // Where they are remembered, and the key of those that are.
  std::optional<Digest> note_;
  std::string remembered_key_;
  bool has_fallen_back_ = false;

  std::mutex background_mutex_;
  int background_loads_ = 0;
  // Last, since dropping it waits for the load, which needs the rest.
  std::future<void> background_;
};

}  // namespace clfuse
