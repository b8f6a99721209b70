// What the device can do at best: arithmetic, memory traffic and launches.
#include <algorithm>
#include <bit>

#include "runtime/buffer.hpp"
#include "runtime/opencl.hpp"
#include "runtime/programs.hpp"
#include "tools/board/item.hpp"
#include "tools/board/peaks.cl.hpp"

namespace clfuse::board {
namespace {

constexpr int kSteps = 256;
constexpr int kChains = 8;
constexpr size_t kLaunches = 60;
constexpr double kSecondsEach = 1;

// A kernel of peaks.cl, bound to a buffer of zeros.
class PeakKernel {
 public:
  PeakKernel(const Subject& subject, const char* name, std::string_view real, size_t bytes)
      : queue_(std::make_shared<Queue>(subject.device, Options())),
        buffer_(MakeDeviceAllocator(queue_, {})->Allocate(bytes, Allocator::Usage::kDevice)) {
    const Plan plan{.build_options = fmt::format("-w -DREAL={} -DMULTIPLY_ADD={} -DSTEPS={}", real,
                                                 subject.profile.has_fma ? "fma" : "mad", kSteps),
                    .kernels = {{name, std::string(kPeaks)}}};
    Programs programs(subject.device, {.cache = false});
    programs.Build(plan);
    kernel_ = programs.CreateKernel(plan, 0);
    Check(kernel_.setArg(0, buffer_->Memory()), "binding a buffer");
    const std::vector<std::byte> zeros(bytes);
    buffer_->Write(0, zeros.data(), bytes);
    queue_->Wait();
  }

  cl::Kernel& Handle() { return kernel_; }
  Queue& GetQueue() { return *queue_; }

  // Launches it `count` times, and waits.
  void Run(size_t items, size_t group_size, size_t count = 1) {
    for (size_t i = 0; i < count; ++i) {
      Check(queue_->Commands().enqueueNDRangeKernel(kernel_, cl::NullRange, items, group_size, nullptr,
                                                    queue_->NextEvent()),
            "launching a kernel");
    }
    queue_->Wait();
  }

  double Microseconds(size_t items, size_t group_size, size_t count = 1) {
    return MedianMicroseconds(kSecondsEach, [&] { Run(items, group_size, count); });
  }

 private:
  std::shared_ptr<Queue> queue_;
  std::unique_ptr<DeviceBuffer> buffer_;
  cl::Kernel kernel_;
};

size_t PeakGroupSize(const Subject& subject) {
  return std::bit_floor(static_cast<size_t>(std::min(subject.profile.max_group_size, 128)));
}

int FloatLanes(const Subject& subject) { return std::max(4, subject.profile.float_vector_width); }

Findings MeasureArithmetic(const Subject& subject, std::string_view scalar, int lanes) {
  PeakKernel kernel(subject, "multiply", fmt::format("{}{}", scalar, lanes), 4096);
  Check(kernel.Handle().setArg(1, 0.5F), "binding a scalar");
  const size_t group_size = PeakGroupSize(subject);
  size_t items = group_size * static_cast<size_t>(subject.profile.compute_units);
  kernel.Run(items, group_size);
  // Long enough to hide the launch, and far shorter than a watchdog's patience.
  while (items < (1 << 28) && MedianMicroseconds(0, [&] { kernel.Run(items, group_size); }) < 20e3)
    items *= 2;
  const double flops = 2.0 * kSteps * kChains * lanes * static_cast<double>(items);
  return {{.figures = {{"gflop_per_s", flops / kernel.Microseconds(items, group_size) / 1e3}}}};
}

Findings MeasureHalves(const Subject& subject) {
  if (!subject.profile.has_half)
    return {{.verdict = Finding::Verdict::kSkipped, .detail = "the feature \"half\" is not in use"}};
  return MeasureArithmetic(subject, "half", std::min(2 * FloatLanes(subject), 16));
}

Findings MeasureBandwidth(const Subject& subject) {
  // Several times the largest caches.
  const size_t bytes = std::bit_floor(std::min<uint64_t>(
      {512 << 20, subject.profile.max_allocation_bytes, subject.device->Info().memory_bytes / 16}));
  PeakKernel kernel(subject, "copy", fmt::format("float{}", FloatLanes(subject)), bytes);
  const size_t items = bytes / 2 / (sizeof(float) * static_cast<size_t>(FloatLanes(subject)));
  const double microseconds = kernel.Microseconds(items, PeakGroupSize(subject));
  return {{.figures = {{"gb_per_s", static_cast<double>(bytes) / microseconds / 1e3}}}};
}

Findings MeasureLaunches(const Subject& subject) {
  PeakKernel kernel(subject, "nothing", "float4", 4096);
  return {{.figures = {{"one_launch_us", kernel.Microseconds(1, 1)},
                       {"sixty_launches_us", kernel.Microseconds(1, 1, kLaunches)}}}};
}

// The four calls of cl_khr_command_buffer that replay launches, and the one that ends it. Their signatures
// are the same from version 0.9.0 on, but newer headers hide them as provisional.
struct CommandBufferCalls {
  explicit CommandBufferCalls(const Device& device) {
    cl_platform_id platform = nullptr;
    Check(clGetDeviceInfo(device.Handle()(), CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr),
          "querying the driver");
    const auto find = [&]<typename Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(clGetExtensionFunctionAddressForPlatform(platform, name));
      complete = complete && function != nullptr;
    };
    find(create, "clCreateCommandBufferKHR");
    find(launch, "clCommandNDRangeKernelKHR");
    find(finalize, "clFinalizeCommandBufferKHR");
    find(enqueue, "clEnqueueCommandBufferKHR");
    find(release, "clReleaseCommandBufferKHR");
  }

  bool complete = true;
  void* (*create)(cl_uint, const cl_command_queue*, const void* properties, cl_int*) = nullptr;
  cl_int (*launch)(void*, cl_command_queue, const void* properties, cl_kernel, cl_uint rank,
                   const size_t* offset, const size_t* items, const size_t* group_size, cl_uint waits,
                   const cl_uint* sync_points, cl_uint* sync_point, void* mutable_handle) = nullptr;
  cl_int (*finalize)(void*) = nullptr;
  cl_int (*enqueue)(cl_uint, cl_command_queue*, void*, cl_uint waits, const cl_event*, cl_event*) = nullptr;
  cl_int (*release)(void*) = nullptr;
};

// clfuse does not use command buffers. This tells whether it should on some driver.
Findings MeasureCommandBuffer(const Subject& subject) {
  const CommandBufferCalls calls(*subject.device);
  if (!subject.device->Info().Has("cl_khr_command_buffer") || !calls.complete)
    return {{.verdict = Finding::Verdict::kSkipped, .detail = "the driver has no cl_khr_command_buffer"}};

  PeakKernel kernel(subject, "nothing", "float4", 4096);
  Queue& queue = kernel.GetQueue();
  cl_int status = CL_SUCCESS;
  const std::unique_ptr<void, cl_int (*)(void*)> commands(
      calls.create(1, &queue.Commands()(), nullptr, &status), calls.release);
  Check(status, "creating a command buffer");
  const size_t one = 1;
  cl_uint latest = 0;
  for (size_t i = 0; i < kLaunches; ++i) {
    const cl_uint previous = latest;
    Check(calls.launch(commands.get(), nullptr, nullptr, kernel.Handle()(), 1, nullptr, &one, &one,
                       i > 0 ? 1 : 0, i > 0 ? &previous : nullptr, &latest, nullptr),
          "recording a launch");
  }
  Check(calls.finalize(commands.get()), "finalizing a command buffer");
  const auto replay = [&] {
    cl_command_queue handle = queue.Commands()();
    Check(calls.enqueue(1, &handle, commands.get(), 0, nullptr, nullptr), "replaying a command buffer");
    queue.Wait();
  };
  const std::vector times = MediansInTurn(kSecondsEach, {[&] { kernel.Run(1, 1, kLaunches); }, replay});
  return {{.figures = {{"one_by_one_us", times[0]}, {"replayed_us", times[1]}}}};
}

}  // namespace

std::vector<Item> PeakMeasurements() {
  return {{"peak/float32", [](const Subject& on) { return MeasureArithmetic(on, "float", FloatLanes(on)); }},
          {"peak/half", MeasureHalves},
          {"peak/bandwidth", MeasureBandwidth},
          {"peak/launches", MeasureLaunches},
          {"peak/command-buffer", MeasureCommandBuffer}};
}

}  // namespace clfuse::board
