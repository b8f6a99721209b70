#include "runtime/programs.hpp"

#include <algorithm>
#include <future>

#include "runtime/opencl.hpp"
#include "support/arithmetic.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace clfuse {

struct Programs::Program {
  std::string source;
  Digest key;
  cl::Program built;
  bool from_source = false;
};

namespace {

// NVIDIA's driver gains 1.4 times from threads, and PoCL builds under one lock.
constexpr size_t kBuildThreads = 4;
constexpr size_t kLongestBuildLog = 4000;

// Mali has the driver's build in the device's version, and Adreno in the driver's.
Digest KeyOf(const DeviceInfo& device, const std::string& options, const std::string& source) {
  return Hash(Join({device.name, device.vendor, device.version, device.driver_version, device.platform,
                    device.platform_version, options, source},
                   std::string_view("\0", 1)));
}

cl_int BuildProgram(const Device& device, const cl::Program& program, const std::string& options) {
  // PoCL counts its warnings aloud on the application's standard error.
  const std::string flags = IsLogged(LogLevel::kDebug) ? options : options + " -w";
  return clBuildProgram(program(), 1, &device.Handle()(), flags.c_str(), nullptr, nullptr);
}

// Null if the driver refuses the binary.
cl::Program BuildFromBinary(const Device& device, const ProgramBinary& binary, const std::string& options) {
  const unsigned char* data = binary.data();
  const size_t bytes = binary.size();
  cl_int status = CL_SUCCESS;
  cl::Program program(
      clCreateProgramWithBinary(device.Context()(), 1, &device.Handle()(), &bytes, &data, nullptr, &status));
  if (status == CL_SUCCESS) status = BuildProgram(device, program, options);
  if (status == CL_SUCCESS) return program;
  Log(LogLevel::kInfo, "building a cached program again: the driver gave {}", DescribeStatus(status));
  return {};
}

cl::Program BuildFromSource(const Device& device, const std::string& source, const std::string& options) {
  cl_int status = CL_SUCCESS;
  cl::Program program(device.Context(), source, false, &status);
  Check(status, "creating a program");
  status = BuildProgram(device, program, options);
  if (status == CL_SUCCESS && !IsLogged(LogLevel::kDebug)) return program;
  const std::string log(
      Trim(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.Handle())).substr(0, kLongestBuildLog));
  Check(status, "building a program. Its log:\n" + log);
  Log(LogLevel::kDebug, "built {} bytes of source. Its log: {}", source.size(), log);
  return program;
}

// Empty if the driver gives none.
ProgramBinary BinaryOf(const cl::Program& program) {
  size_t bytes = 0;
  cl_int status = clGetProgramInfo(program(), CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, nullptr);
  ProgramBinary binary(bytes);
  unsigned char* data = binary.data();
  if (status == CL_SUCCESS && bytes > 0) {
    status = clGetProgramInfo(program(), CL_PROGRAM_BINARIES, sizeof data, &data, nullptr);
  }
  if (status == CL_SUCCESS) return binary;
  Warn("a program is not cached: OpenCL gave {} while reading its binary", DescribeStatus(status));
  return {};
}

}  // namespace

Programs::Programs(std::shared_ptr<Device> device, const Options& options)
    : device_(std::move(device)),
      cache_(options),
      kernels_per_program_(static_cast<size_t>(options.kernels_per_program)) {}

Programs::~Programs() = default;

void Programs::Build(const Plan& plan) {
  std::vector<const Kernel*> missing;
  for (const Kernel& kernel : plan.kernels) {
    if (!kernels_.contains({plan.build_options, kernel.name})) missing.push_back(&kernel);
  }

  // Kernels are dealt round, which evens out the programs. The same plan always gives the same ones.
  std::vector<std::unique_ptr<Program>> batches(CeilDiv(missing.size(), kernels_per_program_));
  for (auto& batch : batches) batch = std::make_unique<Program>(Program{.source = plan.prelude});
  for (size_t i = 0; i < missing.size(); ++i)
    batches[i % batches.size()]->source += "\n" + missing[i]->source;

  std::vector<Program*> uncached;
  for (const auto& batch : batches) {
    batch->key = KeyOf(device_->Info(), plan.build_options, batch->source);
    const ProgramBinary binary = cache_.Find(batch->key);
    if (!binary.empty()) batch->built = BuildFromBinary(*device_, binary, plan.build_options);
    batch->from_source = batch->built() == nullptr;
    if (batch->from_source) uncached.push_back(batch.get());
  }

  const auto build_share = [&](size_t first) {
    for (size_t i = first; i < uncached.size(); i += kBuildThreads) {
      uncached[i]->built = BuildFromSource(*device_, uncached[i]->source, plan.build_options);
    }
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min(kBuildThreads, uncached.size()); ++i)
    others.push_back(std::async(build_share, i));
  build_share(0);
  for (auto& other : others) other.get();

  for (size_t i = 0; i < missing.size(); ++i) {
    kernels_[{plan.build_options, missing[i]->name}] = batches[i % batches.size()].get();
  }
  for (auto& batch : batches) {
    batch->source = {};
    programs_.push_back(std::move(batch));
  }
}

cl::Kernel Programs::CreateKernel(const Plan& plan, size_t kernel) const {
  const std::string& name = plan.kernels.at(kernel).name;
  cl_int status = CL_SUCCESS;
  cl::Kernel created(kernels_.at({plan.build_options, name})->built, name.c_str(), &status);
  if (status != CL_SUCCESS) FailOpenCl(status, "creating the kernel " + name);
  return created;
}

std::optional<size_t> Programs::ExceededGroupLimit(const Plan& plan) const {
  std::vector<size_t> needed(plan.kernels.size());
  for (const auto* stage : {&plan.prepare, &plan.run}) {
    for (const Launch& launch : *stage)
      needed[launch.kernel] = std::max(needed[launch.kernel], launch.group_size);
  }
  std::optional<size_t> limit;
  for (size_t kernel = 0; kernel < needed.size(); ++kernel) {
    if (needed[kernel] <= 1) continue;
    size_t allowed = 0;
    Check(CreateKernel(plan, kernel).getWorkGroupInfo(device_->Handle(), CL_KERNEL_WORK_GROUP_SIZE, &allowed),
          "querying a kernel's largest group");
    if (needed[kernel] > allowed) limit = std::min(allowed, limit.value_or(allowed));
  }
  return limit;
}

void Programs::Save() {
  ProgramBinaries all;
  ProgramBinaries fresh;
  for (const auto& program : programs_) {
    const bool for_folder = program->from_source && cache_.HasFolder();
    if (!for_folder && !cache_.SavesNetwork()) continue;
    const ProgramBinary binary = BinaryOf(program->built);
    if (binary.empty()) continue;
    if (for_folder) fresh[program->key] = binary;
    if (cache_.SavesNetwork()) all[program->key] = binary;
  }
  cache_.Add(fresh);
  if (cache_.SavesNetwork()) cache_.SaveNetwork(all);
}

size_t Programs::BuiltFromSource() const {
  return std::count_if(programs_.begin(), programs_.end(),
                       [](const auto& program) { return program->from_source; });
}

size_t Programs::BuiltFromBinary() const { return programs_.size() - BuiltFromSource(); }

}  // namespace clfuse
