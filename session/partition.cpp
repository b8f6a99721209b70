#include "session/partition.hpp"

#include <algorithm>

#include "compiler/ir/tracing.hpp"
#include "session/large_stack.hpp"
#include "support/log.hpp"

namespace clfuse {
namespace {

constexpr size_t kLongestHistory = 20;
// Their kernels stay with the model.
constexpr int kMostBackgroundLoads = 8;

}  // namespace

void Partition::Prepare(std::string_view identity, std::span<const DeclaredInput> inputs,
                        const std::string& key) {
  const std::lock_guard lock(load_mutex_);
  const Options& options = model_->GetOptions();
  for (const WantedShapes& wanted : ParseWantedShapes(options.shapes, inputs, key)) {
    for (const InputSignature& signature : wanted.signatures) {
      LoadNew(signature, wanted.extremes);
    }
  }
  if (!options.capacity_classes) return;

  // The option's plans decide which others were needed.
  note_ = Hash(fmt::format("shapes-1\n{}\n{}\n{}\n{}", inputs.size(), key, options.shapes, identity));
  remembered_key_ = key;
  try {
    for (const InputSignature& signature : ParseSignatures(model_->Cache().FindNote(*note_), key))
      Load(signature, /*remembers=*/false);
  } catch (const Error& error) {
    Log(LogLevel::kInfo, "a shape of an earlier process does not load: {}", error.what());
  }
}

std::shared_ptr<Instance> Partition::For(const InputSignature& signature) {
  const auto [known, keeps_coming] = plans_.Find(signature);
  if (keeps_coming && !known->IsExact()) LoadExactInBackground(signature);
  if (known) return known;
  if (std::shared_ptr<Instance> derived = Derive(signature)) return derived;

  const std::lock_guard lock(load_mutex_);
  return Load(signature, /*remembers=*/true);
}

std::shared_ptr<Instance> Partition::Load(const InputSignature& signature, bool remembers) {
  std::shared_ptr<Instance> instance = plans_.Find(signature).instance;
  if (!instance) instance = Match(signature, plans_.Classes());
  if (instance) return instance;
  instance = LoadNew(signature, history_);
  if (history_.size() == kLongestHistory) history_.erase(history_.begin());
  history_.push_back(signature);
  if (remembers) Remember();
  return instance;
}

std::shared_ptr<Instance> Partition::LoadNew(const InputSignature& signature,
                                             std::span<const InputSignature> earlier) {
  const ShapeFamily family(signature, earlier);
  if (family.Seed().empty() || !model_->GetOptions().capacity_classes)
    return LoadExact(signature, LowerExactly(signature));
  std::string obstacle;
  try {
    return LoadClass(signature, family, earlier);
  } catch (const std::exception& error) {
    obstacle = error.what();  // The device may also have room for the shape, and none for the capacity.
  }
  std::shared_ptr<Instance> instance = LoadExact(signature, LowerExactly(signature));
  Log(std::exchange(has_fallen_back_, true) ? LogLevel::kInfo : LogLevel::kWarning,
      "a partition is compiled for each new shape: {}", obstacle);
  return instance;
}

void Partition::Remember() const {
  // Exact plans alone are not worth a slower load.
  if (!note_ || plans_.Classes().empty()) return;
  std::vector<InputSignature> kept = history_;
  std::erase_if(kept, [&](const InputSignature& signature) { return signature.key != remembered_key_; });
  model_->Cache().AddNote(*note_, FormatSignatures(kept));
}

LoweredPartition Partition::Lower(const InputSignature& signature) {
  const std::lock_guard lock(lower_mutex_);
  return lower_(signature);
}

LoweredPartition Partition::LowerExactly(const InputSignature& signature) {
  LoweredPartition lowered;
  RunOnLargeStack([&] { lowered = Lower(signature); });
  return lowered;
}

std::shared_ptr<Instance> Partition::Keep(const InputSignature& signature, const PlanPointer& plan,
                                          LoadedPlan::Extents extents, std::any notes) {
  auto instance = std::make_shared<Instance>(plan->loaded, std::move(extents), std::move(notes));
  plans_.Insert(signature, instance, plan);
  return instance;
}

std::shared_ptr<Instance> Partition::Derive(const InputSignature& signature) {
  for (const PlanPointer& plan : plans_.Classes()) {
    std::optional<Sizes> sizes = plan->shapes->Derive(signature);
    if (!sizes) continue;
    LoadedPlan::Extents extents = plan->loaded->Measure(std::move(*sizes));
    std::any notes = plan->shapes->NotesFor(extents.output_shapes);
    return Keep(signature, plan, std::move(extents), std::move(notes));
  }
  return nullptr;
}

std::shared_ptr<Instance> Partition::Match(const InputSignature& signature,
                                           const std::vector<PlanPointer>& classes) {
  std::shared_ptr<Instance> instance;
  if (classes.empty()) return instance;
  RunOnLargeStack([&] {
    const ir::Tracing tracing;
    LoweredPartition lowered = Lower(signature);
    const Trace trace(lowered.graph);
    for (const PlanPointer& plan : classes) {
      std::optional<Sizes> sizes = plan->shapes->Match(trace);
      if (!sizes) continue;
      instance =
          Keep(signature, plan, plan->loaded->Measure(std::move(*sizes)), std::move(lowered.host_notes));
      return;
    }
  });
  return instance;
}

std::shared_ptr<Instance> Partition::LoadClass(const InputSignature& signature, const ShapeFamily& family,
                                               std::span<const InputSignature> earlier) {
  std::optional<std::pair<CapacityClass, ir::Graph>> found;
  RunOnLargeStack([&] {
    found =
        CapacityClass::Find([this](const InputSignature& sample) { return Lower(sample); }, family, earlier);
  });
  auto loaded = std::make_shared<LoadedPlan>(model_, found->second);
  Log(LogLevel::kInfo, "one plan serves {}", found->first.Describe());
  const auto plan =
      std::make_shared<const CachedPlan>(CachedPlan{std::move(loaded), std::move(found->first)});
  std::shared_ptr<Instance> instance = Match(signature, {plan});
  if (!instance) Fail("a shape is lowered another way each time");
  model_->Save();
  return instance;
}

std::shared_ptr<Instance> Partition::LoadExact(const InputSignature& signature, LoweredPartition lowered,
                                               LoadedPlan::WarmUp warm_up) {
  const auto plan = std::make_shared<const CachedPlan>(
      CachedPlan{std::make_shared<LoadedPlan>(model_, lowered.graph, warm_up)});
  std::shared_ptr<Instance> instance =
      Keep(signature, plan, plan->loaded->Measure({}), std::move(lowered.host_notes));
  model_->Save();
  return instance;
}

void Partition::LoadExactInBackground(const InputSignature& signature) {
  const std::lock_guard lock(background_mutex_);
  const bool is_busy =
      background_.valid() && background_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  if (is_busy || background_loads_ == kMostBackgroundLoads) return;
  ++background_loads_;
  // It is lowered here, since a host may free its nodes before the partition.
  background_ =
      std::async(std::launch::async, [this, signature, lowered = LowerExactly(signature)]() mutable {
        try {
          LoadExact(signature, std::move(lowered), LoadedPlan::WarmUp::kOnQueueAside);
          Log(LogLevel::kInfo, "a shape that keeps coming has its own plan now");
        } catch (const std::exception& error) {
          Warn("a shape that keeps coming stays in its class: {}", error.what());
        }
      });
}

}  // namespace clfuse
