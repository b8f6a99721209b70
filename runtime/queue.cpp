#include "runtime/queue.hpp"

#include "runtime/opencl.hpp"
#include "support/log.hpp"

namespace clfuse {
namespace {

cl_command_queue CreateQueue(const Device& device, const Options& options, cl_int* status) {
  const cl_command_queue_properties flags = options.kernel_profiling ? CL_QUEUE_PROFILING_ENABLE : 0;
  if (options.queue_priority != "medium") {
    if (device.Info().Has("cl_khr_priority_hints") && !device.Info().version.starts_with("OpenCL 1.")) {
      const cl_queue_properties priority =
          options.queue_priority == "high" ? CL_QUEUE_PRIORITY_HIGH_KHR : CL_QUEUE_PRIORITY_LOW_KHR;
      const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, CL_QUEUE_PRIORITY_KHR, priority,
                                                0};
      return clCreateCommandQueueWithProperties(device.Context()(), device.Handle()(), properties, status);
    }
    Log(LogLevel::kInfo, "QueuePriority has no effect: {} lacks cl_khr_priority_hints", device.Info().name);
  }
  return clCreateCommandQueue(device.Context()(), device.Handle()(), flags, status);
}

}  // namespace

Queue::Queue(std::shared_ptr<Device> device, const Options& options) : device_(std::move(device)) {
  cl_int status = CL_SUCCESS;
  queue_ = std::make_unique<cl::CommandQueue>(CreateQueue(*device_, options, &status));
  Check(status, "creating a command queue");
}

Queue::~Queue() { Drain(); }

void Queue::Wait() {
  if (!busy_) return;
  const cl_int status = queue_->finish();
  if (status != CL_SUCCESS) Drain();  // The caller may free its memory as soon as it hears of the failure.
  Check(status, "waiting for the device");
  busy_ = false;
}

void Queue::Drain() noexcept {
  if (busy_) busy_ = queue_->finish() != CL_SUCCESS;
}

}  // namespace clfuse
