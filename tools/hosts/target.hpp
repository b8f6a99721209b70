#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace clfuse::tools {

// Where and how a model is to run.
struct Target {
  enum class Processor : uint8_t {
    // clfuse, or in Arm NN the backends below.
    kDevice,
    // The host's CPU, as an application would get it.
    kCpu,
    // The host's CPU at its most exact.
    kReference,
  };

  Processor processor = Processor::kDevice;
  bool fp16 = false;
  bool fast_math = false;
  bool profile = false;
  int tuning_level = 0;
  std::string tuning_file;

  // The rest is for Arm NN. The backends are in order of preference.
  std::vector<std::string> backends{"GpuAcc", "CpuRef"};
  // The folder of dynamic backends; by default, the one by this program that has the first backend.
  std::string folder;
  // A library that registers a backend as it is loaded.
  std::string preload;

  // In full precision.
  Target On(Processor cpu) const { return {.processor = cpu, .backends = {"CpuRef"}, .folder = folder}; }
  Target Reference() const { return On(Processor::kReference); }
};

// The plugins of all hosts lie in it or below it.
inline std::filesystem::path ProgramFolder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace clfuse::tools
