// Keeps a network's weights, arena, input and output in the application's own memory.
//
//   custom_allocator PLUGIN_FOLDER
#include <clfuse/host_allocator.hpp>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "network.hpp"

namespace {

class ReportingAllocator : public clfuse::HostAllocator {
 public:
  void* allocate(size_t bytes, size_t alignment) override {
    void* memory = HostAllocator::allocate(bytes, alignment);
    std::printf("allocate %p, %zu bytes\n", memory, bytes);
    return memory;
  }

  void free(void* memory) override {
    std::printf("free     %p\n", memory);
    HostAllocator::free(memory);
  }
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: custom_allocator PLUGIN_FOLDER");
  armnn::IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = std::filesystem::absolute(argv[1]);
  options.m_CustomAllocatorMap["GpuAcc"] = std::make_shared<ReportingAllocator>();
  const armnn::IRuntimePtr runtime = armnn::IRuntime::Create(options);

  const std::vector<float> input(example::kPixels, 42);
  std::vector<float> output(example::kPixels);
  example::Run(*runtime, example::LoadBlur(*runtime), input.data(), output.data());

  const float centre = output[(example::kPixels + example::kSide) / 2];
  std::printf("a picture of 42s blurs to %g\n", centre);
  return std::abs(centre - 42) < 1e-3 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
