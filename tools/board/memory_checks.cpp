// Every way in which a tensor reaches the kernels and returns.
#include <fcntl.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "compiler/compile.hpp"
#include "memory/importer.hpp"
#include "runtime/executable.hpp"
#include "tools/board/item.hpp"

namespace clfuse::board {
namespace {

// Whole pages, and enough of them for a transfer in chunks.
constexpr size_t kPageBytes = 64 << 10;
constexpr size_t kTensorBytes = 17 * kPageBytes;
constexpr const char* kHeap = "/dev/dma_heap/system";

ir::Graph Reversal() {
  constexpr int64_t kCount = kTensorBytes / sizeof(float);
  ir::Graph graph;
  const ir::Tensor x = graph.AddInput({kCount}, ir::DataType::kF32);
  graph.AddOutput(
      graph.AddMap(x.shape, x.type, [&](const ir::Index& at) { return x({kCount - 1 - at[0]}); }));
  return graph;
}

std::shared_ptr<UserMemory> AllocateTensor(MemorySource source) {
  if (source == MemorySource::kHost) {
    const std::shared_ptr<void> pages(std::aligned_alloc(kPageBytes, kTensorBytes), std::free);
    return std::make_shared<UserMemory>(pages.get(), source, kTensorBytes, pages);
  }
  const auto closing = [](int descriptor) {
    return std::shared_ptr<void>(nullptr, [descriptor](void*) { close(descriptor); });
  };
  const int heap = open(kHeap, O_RDONLY | O_CLOEXEC);
  if (heap < 0) Fail("cannot open {}: {}", kHeap, std::strerror(errno));
  const auto close_heap = closing(heap);
  dma_heap_allocation_data request{.len = kTensorBytes, .fd_flags = O_RDWR | O_CLOEXEC};
  if (ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &request) != 0)
    Fail("cannot allocate from {}: {}", kHeap, std::strerror(errno));
  int descriptor = static_cast<int>(request.fd);
  return std::make_shared<UserMemory>(&descriptor, source, kTensorBytes, closing(descriptor));
}

Finding CheckRoute(const Subject& subject, MemorySource source, Route route) {
  const auto queue = std::make_shared<Queue>(subject.device, Options());
  Importer importer(queue, {});
  std::unique_ptr<DeviceBuffer> input;
  std::unique_ptr<DeviceBuffer> output;
  try {
    input = importer.ImportBy(route, AllocateTensor(source), DeviceAccess::kRead);
    output = importer.ImportBy(route, AllocateTensor(source), DeviceAccess::kWrite);
  } catch (const Error& refusal) {
    // An application would get the next route.
    return {.verdict = Finding::Verdict::kSkipped, .detail = refusal.what()};
  }

  const ir::Graph graph = Reversal();
  const Plan plan = Compile(graph, subject.profile);
  Programs programs(subject.device, {.cache = false});
  programs.Build(plan);
  Executable executable(plan, programs, queue, *MakeDeviceAllocator(queue, {}), {});
  Finding finding;
  // The later frames show whether either side reads stale caches.
  for (size_t frame = 0; frame < 3 && finding.verdict == Finding::Verdict::kOk; ++frame) {
    const TensorBytes inputs = SeededInputs(graph, frame);
    TensorBytes outputs{std::vector<std::byte>(kTensorBytes)};
    input->CopyFrom(inputs[0].data());
    executable.Run(std::array{input.get()}, std::array{output.get()});
    output->CopyTo(outputs[0].data());
    finding = Judge(graph, outputs, InterpretOnce(graph, inputs), false);
  }
  return finding;
}

Item ImportCheck(std::string name, MemorySource source) {
  return {std::move(name), [=](const Subject& subject) {
            Findings findings;
            for (const Route route : RoutesFor(subject.device->Info(), source, Transfer::kMapped)) {
              findings.push_back(
                  Attempt(std::string(NameOf(route)), [&] { return CheckRoute(subject, source, route); }));
            }
            return findings;
          }};
}

Item TransferCheck(std::string name, Transfer transfer) {
  return {std::move(name), [=](const Subject& subject) {
            const ir::Graph graph = Reversal();
            const TensorBytes inputs = SeededInputs(graph);
            const TensorBytes got =
                RunOnce(subject.device, Compile(graph, subject.profile), inputs, transfer);
            return Findings{Judge(graph, got, InterpretOnce(graph, inputs), false)};
          }};
}

}  // namespace

std::vector<Item> MemoryChecks() {
  return {TransferCheck("memory/mapped", Transfer::kMapped),
          TransferCheck("memory/staged", Transfer::kStaged), ImportCheck("memory/host", MemorySource::kHost),
          ImportCheck("memory/dma-buf", MemorySource::kDmaBuf)};
}

}  // namespace clfuse::board
