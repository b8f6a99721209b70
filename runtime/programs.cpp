#include "runtime/programs.hpp"

#include <algorithm>
#include <future>
#include <ranges>

#include "runtime/opencl.hpp"
#include "runtime/warpgroup_target.hpp"
#include "support/arithmetic.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace clfuse {

struct Programs::Program {
  std::vector<Digest> kernels;
  cl::Program built;
  bool from_source = false;
};

namespace {

// NVIDIA's driver gains 1.4 times from threads, and PoCL builds under one lock.
constexpr size_t kBuildThreads = 4;
constexpr size_t kLongestBuildLog = 4000;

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
  const std::string step = "building a program. Its log:\n" + log;
  if (status == CL_BUILD_PROGRAM_FAILURE)
    Fail<BuildError>("OpenCL gave {} while {}", DescribeStatus(status), step);
  Check(status, step);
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

// A program whose wgmma stayed comments would compute nonsense, so every failure here is an error.
cl::Program BuildForPlan(const Device& device, const std::string& source, const Plan& plan) {
  cl::Program program = BuildFromSource(device, source, plan.build_options);
  if (!plan.uses_warpgroups) return program;
  const ProgramBinary ptx = BinaryOf(program);
  if (ptx.empty()) Fail("OpenCL gives no binary of a program with wgmma");
  if (const std::optional<ProgramBinary> enabled = WithWarpgroupTarget(ptx)) {
    program = BuildFromBinary(device, *enabled, plan.build_options);
    if (program() == nullptr) Fail<BuildError>("the driver refuses a program for sm_90a");
  }
  return program;
}

}  // namespace

Programs::Programs(std::shared_ptr<Device> device, const Options& options)
    : device_(std::move(device)),
      cache_(options),
      kernels_per_program_(static_cast<size_t>(options.kernels_per_program)) {}

Programs::~Programs() = default;

Digest Programs::KeyOf(const Plan& plan, const Kernel& kernel) const {
  return BuildKey(device_->Info(), plan.build_options, plan.prelude + "\n" + kernel.source);
}

void Programs::Keep(Program program) {
  const Program* kept = programs_.emplace_back(std::make_unique<Program>(std::move(program))).get();
  for (const Digest& key : kept->kernels) kernels_.emplace(key, kept);
}

void Programs::LoadCached(const Plan& plan) {
  std::set<Digest> refused;
  for (const Kernel& kernel : plan.kernels) {
    const Digest key = KeyOf(plan, kernel);
    if (kernels_.contains(key) || refused.contains(key)) continue;
    const std::optional<StoredProgram> stored = cache_.Find(key);
    if (!stored) continue;
    Program program{stored->kernels, BuildFromBinary(*device_, stored->binary, plan.build_options)};
    if (program.built() != nullptr) {
      Keep(std::move(program));
    } else {
      refused.insert(stored->kernels.begin(), stored->kernels.end());
    }
  }
}

// Where threads help, each gets a program, as long as those are not so short that their fixed cost counts.
size_t Programs::ProgramCount(const std::vector<const Kernel*>& kernels) const {
  constexpr size_t kLeastBytes = 32 << 10;
  size_t bytes = 0;
  for (const Kernel* kernel : kernels) bytes += kernel->source.size();
  const size_t for_threads = device_->Info().profile.Row().takes_ptx
                                 ? std::min({kBuildThreads, bytes / kLeastBytes, kernels.size()})
                                 : 0;
  return std::max(CeilDiv(kernels.size(), kernels_per_program_), for_threads);
}

void Programs::Build(const Plan& plan) {
  LoadCached(plan);
  std::vector<const Kernel*> missing;
  for (const Kernel& kernel : plan.kernels) {
    if (!kernels_.contains(KeyOf(plan, kernel))) missing.push_back(&kernel);
  }

  // The longest kernels are dealt first, each to the shortest program that has room.
  std::ranges::stable_sort(missing, std::greater{},
                           [](const Kernel* kernel) { return kernel->source.size(); });
  std::vector<Program> batches(ProgramCount(missing), {.from_source = true});
  std::vector<std::string> sources(batches.size(), plan.prelude);
  const auto load_of = [&](size_t i) {
    return std::pair(batches[i].kernels.size() == kernels_per_program_, sources[i].size());
  };
  for (const Kernel* kernel : missing) {
    const size_t shortest = std::ranges::min(std::views::iota(size_t{0}, batches.size()), {}, load_of);
    batches[shortest].kernels.push_back(KeyOf(plan, *kernel));
    sources[shortest] += "\n" + kernel->source;
  }

  const auto build_share = [&](size_t first) {
    for (size_t i = first; i < batches.size(); i += kBuildThreads)
      batches[i].built = BuildForPlan(*device_, sources[i], plan);
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min(kBuildThreads, batches.size()); ++i)
    others.push_back(std::async(build_share, i));
  build_share(0);
  for (auto& other : others) other.get();

  for (Program& batch : batches) Keep(std::move(batch));
  for (const Kernel& kernel : plan.kernels) needed_.insert(KeyOf(plan, kernel));
}

cl::Kernel Programs::CreateKernel(const Plan& plan, size_t kernel) const {
  const std::string& name = plan.kernels.at(kernel).name;
  cl_int status = CL_SUCCESS;
  cl::Kernel created(kernels_.at(KeyOf(plan, plan.kernels[kernel]))->built, name.c_str(), &status);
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
  if (saved_ == programs_.size()) return;
  std::vector<StoredProgram> all;
  std::vector<StoredProgram> fresh;
  for (size_t i = 0; i < programs_.size(); ++i) {
    const Program& program = *programs_[i];
    const bool for_folder = i >= saved_.value_or(0) && program.from_source && cache_.HasFolder();
    if (!for_folder && !cache_.SavesNetwork()) continue;
    const StoredProgram stored{program.kernels, BinaryOf(program.built)};
    if (stored.binary.empty()) continue;
    if (for_folder) fresh.push_back(stored);
    if (cache_.SavesNetwork()) all.push_back(stored);
  }
  saved_ = programs_.size();
  cache_.Add(fresh);
  if (cache_.SavesNetwork()) cache_.SaveNetwork(std::move(all));
}

size_t Programs::KernelsFromSource() const {
  size_t count = 0;
  for (const auto& program : programs_) count += program->from_source ? program->kernels.size() : 0;
  return count;
}

size_t Programs::BuiltFromSource() const {
  return std::count_if(programs_.begin(), programs_.end(),
                       [](const auto& program) { return program->from_source; });
}

size_t Programs::BuiltFromBinary() const { return programs_.size() - BuiltFromSource(); }

}  // namespace clfuse
