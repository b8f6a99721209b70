#include "tuning/spin_kernel.hpp"

#include "runtime/device.hpp"

namespace clfuse {
namespace {

constexpr uint32_t kSpins = 500000;
constexpr std::string_view kSpinSource = R"(
__kernel void spin(__global float* result, uint spins) {
  float value = 0;
  for (uint i = 0; i < spins; ++i) value = mad(value, 0.5f, 1.0f);
  *result = value;
})";

}  // namespace

SpinKernel::SpinKernel(const std::shared_ptr<Device>& device, const std::shared_ptr<Queue>& queue,
                       Allocator& allocator) {
  if (device->Info().type == "cpu" || !queue->Profiles()) return;
  const Plan plan{.kernels = {{"spin", std::string(kSpinSource)}},
                  .blocks = {{Block::Role::kArena, sizeof(float)}},
                  .run = {{.blocks = {0}, .scalars = {kSpins}}}};
  const Options options{.cache = false};
  Programs programs(device, options);
  programs.Build(plan);
  spinner_ = std::make_unique<Executable>(plan, programs, queue, allocator, options);
}

void SpinKernel::Enqueue() {
  if (spinner_) spinner_->Run({}, {});
}

}  // namespace clfuse
