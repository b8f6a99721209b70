#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/plan.hpp"
#include "runtime/device.hpp"
#include "runtime/program_cache.hpp"

namespace cl {
class Kernel;
}

namespace clfuse {

// The built kernels of one or more plans. For one thread at a time.
class Programs {
 public:
  // Follows KernelsPerProgram and the options of the cache.
  Programs(std::shared_ptr<Device> device, const Options& options);
  ~Programs();

  // Builds those kernels of `plan` that it lacks, in few programs. A failure throws, with the compiler's log.
  void Build(const Plan& plan);

  // A new object for a kernel of a plan that has been built.
  cl::Kernel CreateKernel(const Plan& plan, size_t kernel) const;

  // If the driver would refuse some group of a built plan, the size that it allows all such kernels. One that
  // needs many registers can be held below the device's limit.
  std::optional<size_t> ExceededGroupLimit(const Plan& plan) const;

  // Writes to the cache. After the first launches is best, since PoCL compiles then, and keeps that in the
  // binary.
  void Save();

  size_t BuiltFromSource() const;
  size_t BuiltFromBinary() const;

 private:
  struct Program;

  std::shared_ptr<Device> device_;
  ProgramCache cache_;
  size_t kernels_per_program_;
  std::vector<std::unique_ptr<Program>> programs_;
  // By build options and name.
  std::map<std::pair<std::string, std::string>, const Program*> kernels_;
};

}  // namespace clfuse
