#include "session/partition.hpp"

#include <atomic>
#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/driver/test_driver.hpp"
#include "tests/session/sample_model.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

TEST_CASE("a partition keeps the plans that were used last, and the kernels of the others") {
  const TestDriver driver;
  const ScratchFolder folder;
  std::vector<std::string> lowered;
  Partition partition(
      OpenModel({.report_file = folder / "report", .capacity_classes = false}),
      [&](const InputSignature& signature) {
        lowered.push_back(fmt::format("{}x{}", signature.shapes[0][0], signature.key));
        return LowerNeighbours(signature);
      },
      /*capacity=*/2);

  const std::shared_ptr<Instance> first = partition.For(Neighbours(5));
  const std::shared_ptr<Instance> dropped = partition.For(Neighbours(1000));
  const size_t builds = driver.calls("clBuildProgram");
  CHECK(partition.For(Neighbours(5)) == first);
  CHECK(ComputesNeighbours(*partition.For(Neighbours(5, 3))));
  CHECK(partition.For(Neighbours(5)) == first);
  CHECK(ComputesNeighbours(*dropped));
  CHECK(ComputesNeighbours(*partition.For(Neighbours(1000))));

  CHECK(lowered == std::vector<std::string>{"5x1", "1000x1", "5x3", "1000x1"});
  CHECK(driver.calls("clBuildProgram") == builds);
  CHECK(nlohmann::json::parse(ReadFile(folder / "report"))["subgraphs"].size() == 2);
}

TEST_CASE("memory does not grow with the number of signatures") {
  const TestDriver driver;
  Partition partition(OpenModel(), LowerNeighbours, /*capacity=*/2);
  const auto held_after = [&](int first_scale, int last_scale) {
    for (int scale = first_scale; scale <= last_scale; ++scale)
      CHECK(ComputesNeighbours(*partition.For(Neighbours(5, scale))));
    return std::pair(driver.live_objects(), driver.allocated_bytes());
  };
  const auto when_full = held_after(2, 3);
  CHECK(held_after(4, 20) == when_full);
}

TEST_CASE("a signature that fails to load leaves the partition as it was") {
  TestDriver driver;
  Partition partition(
      OpenModel(),
      [](const InputSignature& signature) {
        Require(signature.key != "0", "no scale");
        return LowerNeighbours(signature);
      },
      /*capacity=*/1);
  const std::shared_ptr<Instance> kept = partition.For(Neighbours(5));
  CHECK_THROWS_WITH_AS(partition.For(Neighbours(5, 0)), "no scale", Unsupported);
  driver.Fail("clCreateKernel", -5);
  CHECK_THROWS_AS(partition.For(Neighbours(5, 2)), Error);

  CHECK(partition.For(Neighbours(5)) == kept);
  CHECK(ComputesNeighbours(*kept));
  CHECK(ComputesNeighbours(*partition.For(Neighbours(5, 2))));
}

TEST_CASE("threads: runs and loads of two partitions give each caller its own answer") {
  const TestDriver driver("discrete");
  const std::shared_ptr<Model> model = OpenModel({.fusion = false});
  std::array partitions{Partition(model, LowerNeighbours, 2), Partition(model, LowerNeighbours, 2)};
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&, thread] {
        for (int run = 0; run < 30; ++run) {
          const InputSignature signature = Neighbours(run % 2 == 0 ? 5 : 1000, 2 + run / 10);
          if (!ComputesNeighbours(*partitions.at(thread % 2).For(signature), thread * 100 + run)) ++wrong;
        }
      });
    }
  }
  CHECK(wrong == 0);
  CHECK(driver.violations() == "");
}

TEST_CASE("threads: a known signature runs while a new one loads") {
  std::promise<void> loading;
  std::promise<void> has_run;
  Partition partition(OpenModel(), [&](const InputSignature& signature) {
    if (signature.key == "2") {
      loading.set_value();
      has_run.get_future().wait();
    }
    return LowerNeighbours(signature);
  });
  partition.For(Neighbours(5));
  auto loaded = std::async(std::launch::async, [&] { return partition.For(Neighbours(5, 2)); });
  loading.get_future().wait();
  CHECK(ComputesNeighbours(*partition.For(Neighbours(5))));
  has_run.set_value();
  CHECK(ComputesNeighbours(*loaded.get()));
}

}  // namespace
}  // namespace clfuse::test
