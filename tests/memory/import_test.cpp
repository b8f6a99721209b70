#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <deque>

#include "tests/harness/session.hpp"
#include "tests/memory/fixture.hpp"

namespace clfuse::test {
namespace {

constexpr uint32_t kHostUnifiedMemoryQuery = 0x1035;

// What the plugin logs at the level "info" during `action`.
std::string LogOf(auto action) {
  const ScopedVariables variables(std::map<std::string, std::string>{{"CLFUSE_LOG_LEVEL", "info"}});
  std::FILE* const file = std::tmpfile();
  const int standard_error = dup(STDERR_FILENO);
  dup2(fileno(file), STDERR_FILENO);
  CHECK_NOTHROW(action());
  dup2(standard_error, STDERR_FILENO);
  close(standard_error);
  std::string log(1 << 16, '\0');
  CHECK(std::fseek(file, 0, SEEK_SET) == 0);
  log.resize(std::fread(log.data(), 1, log.size(), file));
  std::fclose(file);
  return log;
}

Network Rectifier(unsigned count) {
  Network network;
  network.Output(network.Activation(network.Input(Info({count})), armnn::ActivationFunction::ReLu));
  return network;
}

// Runs each frame in memory of its own, which is given up before the next.
void RunFreshFrames(Application& app, Source source, const std::vector<Frame>& frames) {
  for (const Frame& frame : frames) {
    Pages input(source, frame.input);
    Pages output(source, frame.expected.bytes.size());
    app.Run({input.Handle()}, {output.Handle()});
    CHECK(Mismatch(output.Read(frame.expected.info), frame.expected) == "");
  }
}

TEST_CASE("every route computes frames whose addresses and descriptors are reused, and is logged") {
  Network network = TwoConvolutions();
  const std::vector<Frame> frames = MakeFrames(network, 3);
  for (const RouteCase& test : kRouteCases) {
    INFO(test.Name());
    StrictDriver driver(test.traits);
    const std::string log = LogOf([&] {
      Application app(SetupFor(test.source, true));
      app.Load(network);
      driver.ResetCounts();
      RunFreshFrames(app, test.source, frames);
    });
    CHECK(doctest::String(log.c_str()) == Contains(("through " + test.route).c_str()));
    CHECK(driver.copied_bytes() == (test.InPlace() ? 0 : 6 * frames[0].input.bytes.size()));
  }
}

TEST_CASE("every route follows pre-imported memory as it changes, and goes back to copying") {
  Network network = TwoConvolutions();
  const std::vector<Frame> frames = MakeFrames(network, 3);
  for (const RouteCase& test : kRouteCases) {
    INFO(test.Name());
    StrictDriver driver(test.traits);
    std::deque<Pages> pages;
    Application app(SetupFor(test.source, false));
    app.Load(network);
    for (int round = 0; round < 2; ++round) {
      Pages& input = pages.emplace_back(test.source, frames[0].input);
      Pages& output = pages.emplace_back(test.source, frames[0].input);
      REQUIRE(app.PreImport({input.Handle()}, {output.Handle()}, test.source));
      for (int run = 0; run < 2; ++run) app.RunPreImported();
      driver.ResetCounts();
      for (const Frame& frame : frames) {
        input.Write(frame.input);
        app.RunPreImported();
        CHECK(Mismatch(output.Read(frame.expected.info), frame.expected) == "");
      }
      CHECK((driver.copied_bytes() == 0) == test.InPlace());
      CHECK(driver.calls("clImportMemoryARM") + driver.calls("clCreateBuffer") +
                driver.calls("clSetKernelArg") ==
            0);
      if (test.source != Source::DmaBufProtected)
        CHECK(Mismatch(app.Run(frames[0].input), frames[0].expected) == "");
    }
  }
}

TEST_CASE("a driver that only copies host pointers sees each frame and returns each result") {
  Network network = TwoConvolutions();
  const std::vector<Frame> frames = MakeFrames(network, 3);
  StrictDriver driver("discrete");
  driver.SetInfo<uint32_t>(kHostUnifiedMemoryQuery, 1);
  Pages input(Source::Malloc, frames[0].input);
  Pages output(Source::Malloc, frames[0].input);
  Application app;
  app.Load(network);
  REQUIRE(app.PreImport({input.Handle()}, {output.Handle()}, Source::Malloc));
  for (const Frame& frame : frames) {
    input.Write(frame.input);
    app.RunPreImported();
    CHECK(Mismatch(output.Read(frame.expected.info), frame.expected) == "");
  }
  CHECK(driver.imported_bytes() == 2 * frames[0].input.bytes.size());
}

TEST_CASE("imports work around a layer on CpuRef") {
  Network network = TwoConvolutions(/*detour=*/true);
  const std::vector<Frame> frames = MakeFrames(network, 2);
  for (const RouteCase& test : kRouteCases) {
    if (test.source == Source::DmaBufProtected) continue;
    INFO(test.Name());
    const StrictDriver driver(test.traits);
    Application app({.inputs = test.source, .outputs = test.source, .backends = {"GpuAcc", "CpuRef"}});
    app.Load(network);
    RunFreshFrames(app, test.source, frames);
  }
}

TEST_CASE("one buffer may be both the input and the output") {
  Network network;
  network.Output(network.Convolution(network.Input(Info({1, 9, 7, 5})), 5));
  const Frame frame = MakeFrames(network, 1).front();
  for (const RouteCase& test : kRouteCases) {
    INFO(test.Name());
    const StrictDriver driver(test.traits);
    Application app(SetupFor(test.source, true));
    app.Load(network);
    Pages both(test.source, frame.input);
    if (test.source == Source::DmaBufProtected) {
      CHECK_THROWS_WITH(app.Run({both.Handle()}, {both.Handle()}), Contains("two tensors"));
      continue;
    }
    app.Run({both.Handle()}, {both.Handle()});
    CHECK(Mismatch(both.Read(frame.expected.info), frame.expected) == "");
  }
}

TEST_CASE("no byte outside a tensor is touched, wherever it starts") {
  Network network;
  for (const unsigned count : {3, 63, 65, 4097}) {
    const Value bytes = network.Input(Info({count}, armnn::DataType::QAsymmU8));
    network.Output(network.Activation(bytes, armnn::ActivationFunction::ReLu));
  }
  network.Output(network.Convolution(network.Input(Info({1, 9, 7, 5})), 5));
  network.Output(network.Convolution(network.Input(Info({1, 4, 4, 16})), 16, 1));
  const std::vector<Data> expected = RunOnCpuRef(network);

  for (const char* traits : {"arm", "", "discrete"}) {
    const StrictDriver driver(traits);
    Application app(SetupFor(Source::Malloc, true));
    app.Load(network);
    // The last puts each tensor right before a page that cannot be touched.
    for (const size_t start : {size_t{0}, size_t{4}, size_t{64}, SIZE_MAX}) {
      INFO(std::string(traits), " at ", start);
      std::deque<Pages> pages;
      const auto place = [&](size_t bytes) {
        const Pages& room = pages.emplace_back(Source::Malloc, bytes + 64);
        return start == SIZE_MAX ? room.End() - bytes : room.Begin() + start;
      };
      Application::Pointers inputs;
      Application::Pointers outputs;
      for (const Data& input : network.Inputs()) {
        inputs.push_back(place(input.bytes.size()));
        std::ranges::copy(input.bytes, static_cast<std::byte*>(inputs.back()));
      }
      for (const Data& output : expected) outputs.push_back(place(output.bytes.size()));
      app.Run(inputs, outputs);

      for (size_t i = 0; i < expected.size(); ++i) {
        const Pages& room = pages[inputs.size() + i];
        auto* const begin = static_cast<std::byte*>(outputs[i]);
        CHECK(Mismatch(room.Read(expected[i].info, begin - room.Begin()), expected[i]) == "");
        std::fill_n(begin, expected[i].bytes.size(), std::byte{0xff});
        CHECK(std::count(room.Begin(), room.End(), std::byte{0xff}) == room.End() - room.Begin());
      }
    }
  }
}

TEST_CASE("an input and an output in one page work, though Arm's import takes only one of them") {
  Network network = Rectifier(64);
  const Frame frame = MakeFrames(network, 1).front();
  const StrictDriver driver("arm");
  Application app(SetupFor(Source::Malloc, true));
  app.Load(network);
  Pages page(Source::Malloc, frame.input);
  app.Run({page.Begin()}, {page.Begin() + 2048});
  CHECK(Mismatch(page.Read(frame.expected.info, 2048), frame.expected) == "");
  CHECK(driver.calls("clImportMemoryARM") == 2);
  CHECK_MESSAGE(driver.imported_bytes() == 0, "the application may free the page now");
}

TEST_CASE("where a host pointer would be copied, memory is staged, without an allocation for each frame") {
  Network network = Rectifier(64);
  const Frame frame = MakeFrames(network, 1).front();
  for (const char* traits : {"arm,mali", "adreno", "rusticl"}) {
    INFO(std::string(traits));
    StrictDriver driver(traits);
    Application app(SetupFor(Source::Malloc, true));
    app.Load(network);
    // As from malloc, which does not align to cache lines.
    Pages pages(Source::Malloc, 4096);
    pages.Write(frame.input, 16);
    for (int run = 0; run < 2; ++run) {
      driver.ResetCounts();
      app.Run({pages.Begin() + 16}, {pages.Begin() + 2064});
    }
    CHECK(Mismatch(pages.Read(frame.expected.info, 2064), frame.expected) == "");
    CHECK(driver.calls("clCreateBuffer") == 0);
    CHECK(driver.copied_bytes() == 2 * frame.input.bytes.size());
  }
}

TEST_CASE("Arm's import takes no output that shares its last cache line") {
  for (const unsigned count : {64, 63}) {
    Network network = Rectifier(count);
    const std::vector<Frame> frames = MakeFrames(network, 1);
    StrictDriver driver("arm,mali");
    Application app(SetupFor(Source::Malloc, true));
    app.Load(network);
    driver.ResetCounts();
    RunFreshFrames(app, Source::Malloc, frames);
    CHECK(driver.copied_bytes() == (count == 64 ? 0 : count * sizeof(float)));
  }
}

TEST_CASE(
    "a ring is right if each buffer is imported before its inference, and warned of if all are at once") {
  Network network = Rectifier(64);
  const std::vector<Frame> frames = MakeFrames(network, 3);
  std::deque<Pages> ring;
  for (const Frame& frame : frames) ring.emplace_back(Source::DmaBuf, frame.input);
  Pages output(Source::DmaBuf, 4096);
  const StrictDriver driver("arm");
  Application app;
  app.Load(network);
  const auto warns = [&](bool run_each) {
    const std::string log = LogOf([&] {
      for (const size_t i : {0, 1, 2, 0, 2}) {
        REQUIRE(app.PreImport({ring[i].Handle()}, {output.Handle()}, Source::DmaBuf));
        if (!run_each) continue;
        app.RunPreImported();
        CHECK(Mismatch(output.Read(frames[i].expected.info), frames[i].expected) == "");
      }
    });
    return log.find("import each buffer of a ring right before") != std::string::npos;
  };
  CHECK_FALSE(warns(true));
  CHECK(warns(false));
}

TEST_CASE("unusable memory is refused, and the network runs on") {
  Network network = TwoConvolutions();
  const Frame frame = MakeFrames(network, 1).front();
  const StrictDriver driver("arm");

  SUBCASE("a pointer that is not aligned to its element") {
    Application app(SetupFor(Source::Malloc, true));
    app.Load(network);
    Pages input(Source::Malloc, frame.input);
    Pages output(Source::Malloc, frame.input);
    CHECK_THROWS_AS(app.Run({input.Begin() + 2}, {output.Begin()}), armnn::MemoryImportException);
    CHECK_THROWS_AS(app.Run({input.Begin()}, {output.Begin() + 1}), armnn::MemoryExportException);
    CHECK_FALSE(app.PreImport({input.Begin() + 2}, {output.Begin()}, Source::Malloc));
    CHECK_FALSE(app.PreImport({input.Begin()}, {output.Begin()}, Source::Gralloc));
    RunFreshFrames(app, Source::Malloc, {frame});
  }
  SUBCASE("a descriptor that is closed, too short or read-only") {
    Application app(SetupFor(Source::DmaBuf, true));
    app.Load(network);
    Pages good(Source::DmaBuf, frame.input);
    int bad = -1;
    CHECK_THROWS_AS(app.Run({&bad}, {good.Handle()}), armnn::MemoryImportException);
    std::FILE* const file = std::tmpfile();
    bad = fileno(file);
    CHECK_THROWS_AS(app.Run({good.Handle()}, {&bad}), armnn::MemoryExportException);
    REQUIRE(ftruncate(bad, 4096) == 0);
    bad = open(fmt::format("/proc/self/fd/{}", bad).c_str(), O_RDONLY);
    CHECK_THROWS_WITH(app.Run({good.Handle()}, {&bad}), Contains("read-only"));
    CHECK_NOTHROW(app.Run({&bad}, {good.Handle()}));
    close(bad);
    std::fclose(file);
    RunFreshFrames(app, Source::DmaBuf, {frame});
  }
  SUBCASE("a source that is not supported") {
    CHECK_THROWS_WITH(Application({.inputs = Source::Gralloc}).Load(network), Contains("another source"));
  }
}

}  // namespace
}  // namespace clfuse::test
