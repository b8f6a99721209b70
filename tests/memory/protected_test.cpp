#include <algorithm>

#include "tests/harness/session.hpp"
#include "tests/memory/fixture.hpp"

namespace clfuse::test {
namespace {

constexpr Source kProtected = Source::DmaBufProtected;

TEST_CASE("ordinary input may enter protected memory, and the driver allocates nothing") {
  Network network = TwoConvolutions();
  std::vector<Frame> frames = MakeFrames(network, 2);
  for (const Source inputs : {Source::Undefined, Source::Malloc}) {
    const StrictDriver driver("arm,protected");
    Application::Setup setup = SetupFor(kProtected, true);
    setup.inputs = inputs;
    Application app(setup);
    app.Load(network);
    for (Frame& frame : frames) {
      Pages output(kProtected, frame.expected.bytes.size());
      app.Run({frame.input.bytes.data()}, {output.Handle()});
      CHECK(Mismatch(output.Read(frame.expected.info), frame.expected) == "");
    }
    CHECK(driver.allocated_bytes() == 0);
  }
}

TEST_CASE("nothing that is computed in protected memory reaches ordinary memory") {
  StrictDriver driver("arm,protected");
  Application::Setup setup = SetupFor(kProtected, true);
  setup.backends = {"GpuAcc", "CpuRef"};
  Pages input(kProtected, 4096);
  Pages secret(kProtected, 4096);
  Pages host(Source::Malloc, 4096);
  Pages dma_buf(Source::DmaBuf, 4096);
  std::fill(input.Begin(), input.End(), std::byte{0});

  SUBCASE("as a copied or pre-imported output") {
    setup.outputs = Source::Undefined;
    Application app(setup);
    app.Load(TwoConvolutions());
    CHECK_THROWS_WITH(app.Run({input.Handle()}, {host.Handle()}), Contains("may not leave protected memory"));
    CHECK_FALSE(app.PreImport({}, {host.Handle()}, Source::Malloc));
    CHECK_FALSE(app.PreImport({}, {dma_buf.Handle()}, Source::DmaBuf));
  }
  SUBCASE("as an exported output") {
    for (const Source outputs : {Source::Malloc, Source::DmaBuf}) {
      setup.outputs = outputs;
      CHECK_THROWS_WITH(Application(setup).Load(TwoConvolutions()), Contains("use DmaBufProtected"));
    }
  }
  SUBCASE("through a layer on CpuRef") {
    Application app(setup);
    app.Load(TwoConvolutions(/*detour=*/true));
    CHECK_THROWS_WITH(app.Run({input.Handle()}, {secret.Handle()}),
                      Contains("may not leave protected memory"));
  }
  SUBCASE("through another route when the driver refuses the import") {
    Application app(setup);
    app.Load(TwoConvolutions());
    driver.Fail("clImportMemoryARM", -59);
    CHECK_THROWS_WITH(app.Run({input.Handle()}, {secret.Handle()}),
                      Contains("cannot use a protected dma-buf"));
  }
  CHECK(std::count(host.Begin(), host.End(), std::byte{0xff}) == host.End() - host.Begin());
  for (const char* function : {"clEnqueueReadBuffer", "clEnqueueMapBuffer", "clEnqueueCopyBuffer"}) {
    CHECK(driver.calls(function) == 0);
  }
}

TEST_CASE("protected mode that cannot be had fails the load and says why") {
  const Network network = TwoConvolutions();
  SUBCASE("without the extension") {
    const StrictDriver driver("arm,khronos");
    CHECK_THROWS_WITH(Application(SetupFor(kProtected, true)).Load(network),
                      Contains("cl_arm_import_memory_protected"));
  }
  SUBCASE("without a protected allocator") {
    const StrictDriver driver("arm,protected");
    CHECK_THROWS_WITH(Application({.protected_mode = true}).Load(network), Contains("protected mode"));
    const Application::Setup ordinary{std::make_shared<CountingAllocator>(Source::DmaBuf), true};
    CHECK_THROWS_WITH(Application(ordinary).Load(network), Contains("protected mode"));
    CHECK_THROWS_WITH(Application({.inputs = kProtected}).Load(network),
                      Contains("needs a custom allocator"));

    Application other;
    CHECK_THROWS_WITH(Application({.protected_mode = true}).Load(other.Optimize(network)),
                      Contains("protected mode"));
    other.Load(network);
    Pages pages(kProtected, 4096);
    CHECK_FALSE(other.PreImport({pages.Handle()}, {pages.Handle()}, kProtected));
  }
  SUBCASE("with profiling") {
    const StrictDriver driver("arm,protected");
    const ScopedVariables variables(
        std::map<std::string, std::string>{{"CLFUSE_KERNEL_PROFILING_ENABLED", "1"}});
    CHECK_THROWS_WITH(Application(SetupFor(kProtected, true)).Load(network),
                      Contains("KernelProfilingEnabled"));
  }
}

}  // namespace
}  // namespace clfuse::test
