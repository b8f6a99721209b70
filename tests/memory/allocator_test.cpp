#include <armnn/BackendRegistry.hpp>
#include <armnn/backends/IBackendInternal.hpp>
#include <clfuse/host_allocator.hpp>

#include "tests/harness/session.hpp"
#include "tests/memory/fixture.hpp"

namespace clfuse::test {
namespace {

TEST_CASE("the whole network lives in the allocator's memory, which all comes back at the unload") {
  for (const bool detour : {false, true}) {
    Network network = TwoConvolutions(detour);
    const std::vector<Frame> frames = MakeFrames(network, 3);
    for (const RouteCase& test : kRouteCases) {
      if (test.source == Source::DmaBufProtected) continue;
      INFO(test.Name());
      const StrictDriver driver(test.traits);
      const auto allocator = std::make_shared<CountingAllocator>(test.source);
      Application app({.allocator = allocator, .backends = {"GpuAcc", "CpuRef"}});
      app.Load(network);
      const size_t allocations = allocator->allocations;
      for (const Frame& frame : frames) CHECK(Mismatch(app.Run(frame.input), frame.expected) == "");

      CHECK(allocator->allocations == allocations);
      // The weights, the arena, the input and the output. A discrete GPU mirrors the last two.
      CHECK(allocator->live.size() >= 4);
      CHECK(driver.imported_bytes() + driver.allocated_bytes() == allocator->live_bytes);
      CHECK((driver.allocated_bytes() == 0) == test.InPlace());
      app.Unload();
      CHECK(allocator->live.empty());
    }
  }
}

TEST_CASE("a load that runs out of memory at any allocation says so and returns the rest") {
  const Network network = TwoConvolutions();
  for (const Source source : {Source::Malloc, Source::DmaBuf, Source::DmaBufProtected}) {
    const StrictDriver driver("arm,protected");
    const auto allocator = std::make_shared<CountingAllocator>(source);
    Application app({.allocator = allocator});
    app.Load(network);  // The first load may also warm the kernels up.
    app.Unload();
    allocator->allocations = 0;
    app.Load(network);
    app.Unload();
    const size_t needed = allocator->allocations;
    CHECK(needed >= 4);
    for (allocator->failing = 0; allocator->failing < needed; ++allocator->failing) {
      allocator->allocations = 0;
      CHECK_THROWS_WITH(app.Load(network), Contains("the custom allocator failed to give"));
      CHECK(allocator->live.empty());
    }
  }
}

TEST_CASE("an allocator that throws, ignores the alignment or has another source is refused") {
  struct Throwing : HostAllocator {
    void* allocate(size_t, size_t) override { throw std::bad_alloc(); }
  };
  struct Misaligned : HostAllocator {
    void* allocate(size_t bytes, size_t) override {
      return static_cast<char*>(HostAllocator::allocate(bytes + 8, 0)) + 8;
    }
    void free(void* memory) override { HostAllocator::free(static_cast<char*>(memory) - 8); }
  };
  const Network network = TwoConvolutions();
  const StrictDriver driver;
  const auto load = [&](std::shared_ptr<armnn::ICustomAllocator> allocator) {
    Application({.allocator = std::move(allocator)}).Load(network);
  };
  CHECK_THROWS_WITH(load(std::make_shared<Throwing>()), Contains("bad_alloc"));
  CHECK_THROWS_WITH(load(std::make_shared<Misaligned>()), Contains("alignment"));
  CHECK_THROWS_WITH(load(std::make_shared<CountingAllocator>(Source::Gralloc)), Contains("custom allocator"));
}

TEST_CASE("a runtime does not use another's allocator") {
  const Network network = TwoConvolutions();
  const StrictDriver driver;
  const auto allocator = std::make_shared<CountingAllocator>(Source::Malloc);
  const Application first({.allocator = allocator});
  Application().Load(network);
  CHECK(allocator->allocations == 0);
}

TEST_CASE("the default allocator gives aligned host memory with regions") {
  const Application app;
  const auto allocator = armnn::BackendRegistryInstance().GetFactory("GpuAcc")()->GetDefaultAllocator();
  REQUIRE(allocator != nullptr);
  CHECK(allocator->GetMemorySourceType() == Source::Malloc);
  CHECK(allocator->allocate(SIZE_MAX, 0) == nullptr);
  for (const size_t alignment : {0, 64, 1 << 16}) {
    auto* const memory = static_cast<char*>(allocator->allocate(100, alignment));
    REQUIRE(memory != nullptr);
    CHECK(reinterpret_cast<uintptr_t>(memory) % std::max<size_t>(alignment, 4096) == 0);
    CHECK(allocator->GetMemoryRegionAtOffset(memory, 96) == memory + 96);
    allocator->free(memory);
  }
}

TEST_CASE("the host's weights are released when the last copy of the optimized network is loaded") {
  const StrictDriver driver;
  Application app;
  std::weak_ptr<void> weights;
  std::vector<Frame> frames;
  armnn::IOptimizedNetworkPtr optimized(nullptr, nullptr);
  {
    Network network;
    const Value constant = network.Constant(Info({300}));
    network.Output(network.Binary(armnn::BinaryOperation::Add, network.Input(Info({300})), constant));
    auto& layer = constant.slot->GetOwningIConnectableLayer();
    weights = layer.GetConstantTensorsByRef().front().get();
    frames = MakeFrames(network, 1);
    optimized = app.Optimize(network);
  }
  armnn::IOptimizedNetworkPtr copy(new armnn::IOptimizedNetwork(*optimized, {}),
                                   armnn::IOptimizedNetwork::Destroy);

  app.Load(std::move(optimized));
  CHECK_FALSE(weights.expired());
  SUBCASE("while the first is loaded") {}
  SUBCASE("after the first is unloaded") { app.Unload(); }
  app.Load(std::move(copy));
  CHECK(weights.expired());
  CHECK(Mismatch(app.Run(frames[0].input), frames[0].expected) == "");
}

}  // namespace
}  // namespace clfuse::test
