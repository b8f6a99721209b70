#include <clfuse/host_allocator.hpp>
#include <cmath>
#include <cstdio>

#include "../../../examples/network.hpp"

int main() {
  armnn::IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = CLFUSE_PLUGIN_DIR;
  options.m_CustomAllocatorMap["GpuAcc"] = std::make_shared<clfuse::HostAllocator>();
  const armnn::IRuntimePtr runtime = armnn::IRuntime::Create(options);
  const std::vector<float> input(example::kPixels, 42);
  std::vector<float> output(example::kPixels);
  example::Run(*runtime, example::LoadBlur(*runtime), input.data(), output.data());
  const float centre = output[(example::kPixels + example::kSide) / 2];
  std::printf("the plugin in %s blurs 42 to %g\n", CLFUSE_PLUGIN_DIR, centre);

  options.m_CustomAllocatorMap.clear();
  options.m_DynamicBackendsPath = CLFUSE_BESIDE_DIR;
  const bool has_second =
      armnn::IRuntime::Create(options)->GetDeviceSpec().GetSupportedBackends().count("ClFuse") == 1;
  return has_second && std::abs(centre - 42) < 1e-3 ? 0 : 1;
}
