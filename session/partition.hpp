#pragma once

#include <any>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "session/instance.hpp"

namespace clfuse {

// All that decides which graph a partition lowers to.
struct InputSignature {
  std::vector<ir::Shape> shapes;
  // Any bytes of the host's choosing, such as the values of those inputs that decide shapes.
  std::string key;

  bool operator==(const InputSignature&) const = default;
};

struct LoweredPartition {
  ir::Graph graph;
  // For Instance::HostNotes.
  std::any host_notes;
};

// A group of a host's nodes whose shapes may change from run to run. It keeps an Instance for each of the
// signatures that were used last. The kernels of the others stay with the model. Thread-safe.
class Partition {
 public:
  // It is called once for each new signature, one call at a time, on a thread with a large stack while the
  // caller of For waits.
  using Lowering = std::function<LoweredPartition(const InputSignature&)>;

  static constexpr size_t kDefaultCapacity = 16;

  Partition(std::shared_ptr<Model> model, Lowering lower, size_t capacity = kDefaultCapacity)
      : model_(std::move(model)), lower_(std::move(lower)), capacity_(capacity) {}

  // For a new signature, lowers, loads and saves the model. If that throws, the partition is as it was. The
  // instance stays good for its holder after the partition has dropped it.
  std::shared_ptr<Instance> For(const InputSignature& signature);

 private:
  struct Entry {
    InputSignature signature;
    std::shared_ptr<Instance> instance;
  };

  std::shared_ptr<Instance> Find(const InputSignature& signature);
  void Insert(Entry entry);

  const std::shared_ptr<Model> model_;
  const Lowering lower_;
  const size_t capacity_;
  std::mutex load_mutex_;
  std::mutex entries_mutex_;
  // The one used last is first.
  std::list<Entry> entries_;
};

}  // namespace clfuse
