#include "tests/layer_support/random_graph.hpp"

#include "compiler/device_rows.hpp"
#include "tests/layer_support/cases.hpp"
#include "tests/layer_support/seeds.hpp"

namespace clfuse::test {
namespace {

constexpr unsigned kGraphLayers = 12;

void ForRandomGraphs(unsigned first_seed, unsigned count, const std::function<void(const Network&)>& check) {
  ForSeeds(first_seed, count, [&](unsigned seed) {
    Network net(seed);
    GrowRandomGraph(net, kGraphLayers);
    check(net);
  });
}

}  // namespace

TEST_SUITE("random") {
  TEST_CASE("random graphs agree with CpuRef") {
    ForRandomGraphs(1, 10, [](const Network& net) { CheckAgainstCpuRef(net, Poisoned()); });
  }

  TEST_CASE("all readers of a tensor in a random graph see one value") {
    ForSeeds(500, 4, [](unsigned seed) {
      Network net(seed);
      GrowRandomGraph(net, kGraphLayers / 2, Ending::kCancellations);
      Settings settings = Poisoned();
      settings.reduce_to_half = seed % 4 != 0;
      CheckAgainstCpuRef(net, settings);
    });
  }

  TEST_CASE("random graphs give the same fused and unfused") {
    ForRandomGraphs(1, 3, [](const Network& net) {
      const std::vector<Data> fused = Session(net, Poisoned()).Run();
      CheckOutputs(net, fused, Session(net, Poisoned({{"CLFUSE_FUSION", "off"}})).Run());
    });
  }
}

TEST_SUITE("families") {
  TEST_CASE("random graphs agree with CpuRef under each family's schedules") {
    unsigned first_seed = 100000;
    for (const DeviceRow& row : DeviceRows().subspan(1)) {  // The first is the CPU's.
      const std::string family(row.name);
      INFO("CLFUSE_DEVICE_FAMILY=", family);
      ForRandomGraphs(first_seed, 2, [&](const Network& net) {
        CheckAgainstCpuRef(net, Poisoned({{"CLFUSE_DEVICE_FAMILY", family}}));
      });
      first_seed += 100000;
    }
  }

  // PoCL 3.1 gave wrong sums for these, or wrote out of bounds: see prelude.cl.
  TEST_CASE("a task with barriers beside another in one launch") {
    const std::map<unsigned, std::string> families = {
        {3013, "adreno"}, {10207, "other"}, {10275, "nvidia"}, {10319, "adreno"}};
    for (const auto& [seed, family] : families) {
      Network net(seed);
      GrowRandomGraph(net, kGraphLayers);
      CheckAgainstCpuRef(net, Poisoned({{"CLFUSE_DEVICE_FAMILY", family}}));
    }
  }
}

}  // namespace clfuse::test
