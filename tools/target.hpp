#pragma once

#include <string>
#include <vector>

namespace clfuse::tools {

// Where and how a model is to run.
struct Target {
  // In order of preference.
  std::vector<std::string> backends{"GpuAcc", "CpuRef"};
  // The folder of dynamic backends; by default, the one by this program that has the first backend.
  std::string folder;
  // A library that registers a backend as it is loaded.
  std::string preload;
  bool fp16 = false;
  bool fast_math = false;
  bool profile = false;
  int tuning_level = 0;
  std::string tuning_file;

  // The same backend folder, with only CpuRef and in full precision.
  Target Reference() const { return {.backends = {"CpuRef"}, .folder = folder}; }

  // As an absolute path.
  std::string Folder() const;

  // Whether the first backend is clfuse's.
  bool IsOurs() const;
};

// Makes the backend of a preloaded library step aside, since another may want its id.
void ForgetPreloaded(const Target& target);

}  // namespace clfuse::tools
