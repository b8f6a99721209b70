#include <linux/dma-buf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <clfuse/dma_heap_allocator.hpp>
#include <cstdarg>
#include <deque>
#include <fstream>
#include <map>
#include <utility>

#include "tests/memory/fixture.hpp"

namespace clfuse::test {
namespace {

ino_t InodeOf(int descriptor) {
  struct stat file {};
  fstat(descriptor, &file);
  return file.st_ino;
}

// While it lives, this program's ioctl below stands in for the kernel's side of dma-bufs and dma-heaps.
struct FakeKernel {
  static inline FakeKernel* active = nullptr;
  FakeKernel() { active = this; }
  ~FakeKernel() { active = nullptr; }

  // Every other call is interrupted.
  int Handle(int descriptor, unsigned long request, void* argument) {
    errno = EINTR;
    interrupt = !interrupt;
    if (interrupt) return -1;
    if (request == DMA_BUF_IOCTL_SYNC) {
      brackets[InodeOf(descriptor)] +=
          (static_cast<dma_buf_sync*>(argument)->flags & DMA_BUF_SYNC_END) != 0 ? ')' : '(';
      return 0;
    }
    auto& allocation = *static_cast<dma_heap_allocation_data*>(argument);
    allocation.fd = memfd_create("heap", MFD_CLOEXEC);
    return ftruncate(static_cast<int>(allocation.fd), static_cast<off_t>(allocation.len));
  }

  bool interrupt = false;
  std::map<ino_t, std::string> brackets;
};

size_t MappingsOf(const Pages& pages) {
  std::ifstream maps("/proc/self/maps");
  const std::string inode = fmt::format(" {} ", InodeOf(pages.Descriptor()));
  size_t count = 0;
  for (std::string line; std::getline(maps, line);) count += line.find(inode) != std::string::npos ? 1 : 0;
  return count;
}

TEST_CASE("a ring of frames is imported and mapped once, and CPU access is bracketed") {
  Network network = TwoConvolutions();
  const std::vector<Frame> frames = MakeFrames(network, 4);
  for (const RouteCase& test : kRouteCases) {
    if (test.source != Source::DmaBuf) continue;
    INFO(test.Name());
    StrictDriver driver(test.traits);
    std::deque<Pages> ring;
    for (int i = 0; i < 3; ++i) ring.emplace_back(Source::DmaBuf, frames[0].input);
    Pages output(Source::DmaBuf, frames[0].input);
    FakeKernel kernel;
    Application app(SetupFor(Source::DmaBuf, true));
    app.Load(network);
    const size_t descriptors = OpenDescriptors();

    for (size_t i = 0; i < 9; ++i) {
      if (i == ring.size()) driver.ResetCounts();
      const Frame& frame = frames[i % frames.size()];
      ring[i % ring.size()].Write(frame.input);
      app.Run({ring[i % ring.size()].Handle()}, {output.Handle()});
      CHECK(Mismatch(output.Read(frame.expected.info), frame.expected) == "");
    }
    for (const char* function : {"clImportMemoryARM", "clCreateBufferWithProperties", "clCreateBuffer"}) {
      CHECK(driver.calls(function) == 0);
    }
    // The test's own, and the plugin's or else the test driver's.
    CHECK(MappingsOf(ring[0]) == 2);
    const bool by_cpu = !test.route.starts_with("cl_");
    CHECK(kernel.brackets[InodeOf(ring[0].Descriptor())] == (by_cpu ? "()()()" : ""));
    CHECK(kernel.brackets[InodeOf(output.Descriptor())] == (by_cpu ? "()()()()()()()()()" : ""));
    app.Unload();
    CHECK(OpenDescriptors() == descriptors);
  }
}

TEST_CASE("only the latest dma-bufs stay imported") {
  Network network = TwoConvolutions();
  const Frame frame = MakeFrames(network, 1).front();
  const StrictDriver driver("khronos");
  Application app(SetupFor(Source::DmaBuf, true));
  app.Load(network);
  Pages output(Source::DmaBuf, frame.input);
  for (int i = 0; i < 50; ++i) app.Run({Pages(Source::DmaBuf, frame.input).Handle()}, {output.Handle()});
  CHECK(driver.imported_bytes() == 33 * frame.input.bytes.size());
}

TEST_CASE("the dma-heap allocator serves a network, and names a heap that is missing") {
  CHECK_THROWS_WITH(DmaHeapAllocator("/dev/dma_heap/no such heap"), Contains("no such heap"));

  Network network = TwoConvolutions();
  const Frame frame = MakeFrames(network, 1).front();
  const StrictDriver driver("arm");
  const FakeKernel kernel;
  Application app({.allocator = std::make_shared<DmaHeapAllocator>("/dev/null")});
  const size_t descriptors = OpenDescriptors();
  app.Load(network);
  CHECK(Mismatch(app.Run(frame.input), frame.expected) == "");
  app.Unload();
  CHECK(OpenDescriptors() == descriptors);
  REQUIRE_FALSE(kernel.brackets.empty());
  for (const auto& [inode, brackets] : kernel.brackets) {
    CHECK(brackets.ends_with(')'));
    CHECK(brackets.find("((") == std::string::npos);
  }
}

}  // namespace
}  // namespace clfuse::test

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" __attribute__((visibility("default"))) int ioctl(int descriptor, unsigned long request,
                                                            ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);
  auto* const kernel = clfuse::test::FakeKernel::active;
  if (kernel != nullptr && (request == DMA_BUF_IOCTL_SYNC || request == DMA_HEAP_IOCTL_ALLOC)) {
    return kernel->Handle(descriptor, request, argument);
  }
  return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
}
