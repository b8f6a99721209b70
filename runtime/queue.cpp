#include "runtime/queue.hpp"

#include <algorithm>
#include <utility>

#include "runtime/opencl.hpp"
#include "support/log.hpp"

namespace clfuse {
namespace {

cl_command_queue CreateQueue(const Device& device, QueuePriority wanted, bool profiles, cl_int* status) {
  const cl_command_queue_properties flags = profiles ? CL_QUEUE_PROFILING_ENABLE : 0;
  if (wanted != QueuePriority::kMedium) {
    if (device.Info().Has("cl_khr_priority_hints") && !device.Info().version.starts_with("OpenCL 1.")) {
      const cl_queue_properties priority =
          wanted == QueuePriority::kHigh ? CL_QUEUE_PRIORITY_HIGH_KHR : CL_QUEUE_PRIORITY_LOW_KHR;
      const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, CL_QUEUE_PRIORITY_KHR, priority,
                                                0};
      return clCreateCommandQueueWithProperties(device.Context()(), device.Handle()(), properties, status);
    }
    Log(LogLevel::kInfo, "QueuePriority has no effect: {} lacks cl_khr_priority_hints", device.Info().name);
  }
  return clCreateCommandQueue(device.Context()(), device.Handle()(), flags, status);
}

// clFinish has no code for a command that was aborted, and the commands after that one may well succeed.
void RequireNoneFailed(const std::vector<cl::Event>& events) {
  for (const cl::Event& event : events) {
    if (event() != nullptr)
      Check(std::min(Query<CL_EVENT_COMMAND_EXECUTION_STATUS>(event), CL_SUCCESS),
            "running a kernel or a transfer");
  }
}

}  // namespace

Queue::Queue(std::shared_ptr<Device> device, const Options& options)
    : device_(std::move(device)), profiles_(options.kernel_profiling) {
  cl_int status = CL_SUCCESS;
  cl::CommandQueue queue(CreateQueue(*device_, options.queue_priority, profiles_, &status));
  // rusticl refuses to profile where the kernel driver gives it no timestamps.
  if (profiles_ && status == CL_INVALID_QUEUE_PROPERTIES) {
    WarnOnce(fmt::format("{} cannot time kernels: using the host's clock", device_->Info().name));
    profiles_ = false;
    queue = cl::CommandQueue(CreateQueue(*device_, options.queue_priority, profiles_, &status));
  }
  Check(status, "creating a command queue");
  queue_ = std::make_unique<cl::CommandQueue>(std::move(queue));
}

Queue::~Queue() { Drain(); }

cl::Event* Queue::NextEvent() {
  return device_->Info().wait_reports_failures ? nullptr : &unchecked_events_.emplace_back();
}

void Queue::Wait() {
  // Such a child may not even have the memory that the caller is about to touch.
  if (IsForkedChild()) Fail("{}", kForkAdvice);
  const std::vector<cl::Event> events = std::exchange(unchecked_events_, {});
  if (busy_) {
    const cl_int status = queue_->finish();
    if (status != CL_SUCCESS) Drain();  // The caller may free its memory as soon as it hears of the failure.
    Check(status, "waiting for the device");
    busy_ = false;
  }
  RequireNoneFailed(events);
}

void Queue::WaitUntil(const cl::Event& milestone) try {
  if (IsForkedChild()) Fail("{}", kForkAdvice);
  Check(milestone.wait(), "waiting for the device");
  RequireNoneFailed(unchecked_events_);
} catch (const Error&) {
  Drain();
  unchecked_events_.clear();
  throw;
}

void Queue::Drain() noexcept {
  if (busy_) busy_ = queue_->finish() != CL_SUCCESS;
}

}  // namespace clfuse
