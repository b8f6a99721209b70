#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/plan.hpp"
#include "runtime/device.hpp"
#include "runtime/program_cache.hpp"

namespace cl {
class Kernel;
}

namespace clfuse {

// The driver's compiler has refused the source, as it would again.
class BuildError : public Error {
 public:
  using Error::Error;
};

// The built kernels of one or more plans. They are built in batches, and found one by one. For one thread at
// a time.
class Programs {
 public:
  // Follows KernelsPerProgram and the options of the cache.
  Programs(std::shared_ptr<Device> device, const Options& options);
  ~Programs();

  // Builds those kernels of `plan` that neither it nor the cache has, in few programs. A failure throws, with
  // the compiler's log.
  void Build(const Plan& plan);

  // A new object for a kernel of a plan that has been built.
  cl::Kernel CreateKernel(const Plan& plan, size_t kernel) const;

  // If the driver would refuse some group of a built plan, the size that it allows all such kernels. One that
  // needs many registers can be held below the device's limit.
  std::optional<size_t> ExceededGroupLimit(const Plan& plan) const;

  // Writes what is new to the cache. After the first launches is best, since PoCL compiles then, and keeps
  // that in the binary.
  void Save();

  ProgramCache& Cache() { return cache_; }

  // Programs so far.
  size_t BuiltFromSource() const;
  size_t BuiltFromBinary() const;
  // The distinct kernels that plans have needed so far.
  size_t KernelsFromSource() const;
  size_t KernelsFromCache() const { return needed_.size() - KernelsFromSource(); }

 private:
  struct Program;

  Digest KeyOf(const Plan& plan, const Kernel& kernel) const;
  size_t ProgramCount(const std::vector<const Kernel*>& kernels) const;
  // Takes whatever the cache has of `plan`, with the other kernels of those programs.
  void LoadCached(const Plan& plan);
  void Keep(Program program);

  std::shared_ptr<Device> device_;
  ProgramCache cache_;
  size_t kernels_per_program_;
  std::vector<std::unique_ptr<Program>> programs_;
  // How many of those Save has seen.
  std::optional<size_t> saved_;
  std::map<Digest, const Program*> kernels_;
  std::set<Digest> needed_;
};

}  // namespace clfuse
