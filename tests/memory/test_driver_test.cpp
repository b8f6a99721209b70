// Other tests rely on the driver to notice faults, so these commit each kind.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include "runtime/device.hpp"
#include "runtime/opencl.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/harness/user_memory.hpp"

namespace clfuse::test {
namespace {

using Source = armnn::MemorySource;

struct Bench {
  explicit Bench(std::string_view traits, cl_command_queue_properties properties = 0)
      : driver(traits),
        queue(clCreateCommandQueue(device->Context()(), device->Handle()(), properties, nullptr)) {}
  ~Bench() { queue.finish(); }

  template <typename Function>
  Function Find(const char* name) const {
    return reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(cl::Platform::get()(), name));
  }

  cl::Buffer Import(void* memory, size_t bytes,
                    std::initializer_list<cl_import_properties_arm> properties = {0}) {
    return cl::Buffer(Find<decltype(&clImportMemoryARM)>("clImportMemoryARM")(
        device->Context()(), CL_MEM_READ_WRITE, properties.begin(), memory, bytes, &status));
  }

  cl_int Launch(const cl::Buffer& to, const cl::Buffer& from, size_t group = 1) {
    const cl::Program program(device->Context(), "kernel void k(global int* a, global int* b) { *a = *b; }");
    REQUIRE(clBuildProgram(program(), 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS);
    cl::Kernel kernel(program, "k");
    kernel.setArg(0, to);
    kernel.setArg(1, from);
    return queue.enqueueNDRangeKernel(kernel, cl::NullRange, group, group);
  }

  bool Noticed(const char* rule) const { return driver.violations().find(rule) != std::string::npos; }

  TestDriver driver;
  std::shared_ptr<Device> device = Device::Open("");
  cl::CommandQueue queue;
  cl_int status = CL_SUCCESS;
  int word = 0;
};

TEST_CASE("it counts objects, calls and copied bytes, and fails the chosen call") {
  Bench bench("");
  const size_t objects = bench.driver.live_objects();
  {
    const cl::Buffer buffer(bench.device->Context(), CL_MEM_READ_WRITE, 64);
    CHECK(bench.driver.live_objects() == objects + 1);
    bench.driver.Fail("clEnqueueWriteBuffer", CL_OUT_OF_RESOURCES, 1);
    for (const cl_int expected : {CL_SUCCESS, CL_OUT_OF_RESOURCES, CL_SUCCESS}) {
      CHECK(bench.queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, 4, &bench.word) == expected);
    }
  }
  CHECK(bench.driver.calls("clEnqueueWriteBuffer") == 3);
  CHECK(bench.driver.copied_bytes() == 8);
  CHECK(bench.driver.live_objects() == objects);
}

TEST_CASE("a poor device holds the caller to its limits") {
  Bench bench("poor");
  const cl::Buffer large(bench.device->Context(), CL_MEM_READ_WRITE, 17 << 20, nullptr, &bench.status);
  CHECK(bench.status == CL_INVALID_BUFFER_SIZE);
  const cl::Buffer small(bench.device->Context(), CL_MEM_READ_WRITE, 4);
  CHECK(bench.Launch(small, small, 128) == CL_INVALID_WORK_GROUP_SIZE);
  bench.driver.SetInfo<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE, sizeof(cl_mem));
  CHECK(bench.Launch(small, small) == CL_OUT_OF_RESOURCES);
}

TEST_CASE("Arm's import of host memory bars commands, misalignment and shared pages") {
  Bench bench("arm");
  const Pages pages(Source::Malloc, 1);
  const cl::Buffer imported = bench.Import(pages.Begin(), 100);
  REQUIRE(bench.status == CL_SUCCESS);
  CHECK(bench.queue.enqueueReadBuffer(imported, CL_TRUE, 0, 4, &bench.word) == CL_INVALID_OPERATION);
  CHECK(bench.Import(pages.Begin() + 128, 100)() == nullptr);
  CHECK(bench.Import(pages.Begin() + 4, 4)() == nullptr);
  CHECK(bench.Noticed("cache line"));
}

TEST_CASE("Arm's import of a dma-buf checks its size and that its descriptor stays open") {
  Bench bench("arm");
  const Pages pages(Source::DmaBuf, 1);
  int descriptor = dup(pages.Descriptor());
  bench.Import(&descriptor, 1 << 20, {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM, 0});
  CHECK(bench.status == CL_INVALID_BUFFER_SIZE);
  {
    const cl::Buffer imported =
        bench.Import(&descriptor, 4, {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM, 0});
    close(descriptor);
  }
  CHECK(bench.Noticed("closed while it was imported"));
}

TEST_CASE("protected memory must be imported as such, and kept from ordinary memory and profiling") {
  for (const bool profiling : {false, true}) {
    Bench bench("arm,protected", profiling ? CL_QUEUE_PROFILING_ENABLE : 0);
    Pages pages(Source::DmaBufProtected, 1);
    CHECK(bench.Import(pages.Handle(), 4, {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM, 0})() == nullptr);
    const cl::Buffer secret = bench.Import(
        pages.Handle(), 4,
        {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM, CL_IMPORT_TYPE_PROTECTED_ARM, CL_TRUE, 0});
    CHECK(bench.Launch(cl::Buffer(bench.device->Context(), CL_MEM_READ_WRITE, 4), secret) ==
          CL_INVALID_OPERATION);
    CHECK(bench.Noticed(profiling ? "profiling" : "can write ordinary memory"));
  }
}

TEST_CASE("Khronos's import takes the descriptor over, and must be acquired") {
  Bench bench("khronos");
  const Pages pages(Source::DmaBuf, 1);
  const int descriptor = dup(pages.Descriptor());
  {
    const cl_mem_properties properties[] = {CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
                                            static_cast<cl_mem_properties>(descriptor), 0};
    const cl::Buffer imported(
        clCreateBufferWithProperties(bench.device->Context()(), properties, 0, 4, nullptr, nullptr));
    CHECK(bench.Launch(imported, imported) == CL_INVALID_OPERATION);
    CHECK(bench.Noticed("not acquired"));
  }
  CHECK(fcntl(descriptor, F_GETFD) == -1);
}

}  // namespace
}  // namespace clfuse::test
