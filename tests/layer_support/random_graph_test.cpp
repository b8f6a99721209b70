#include "tests/layer_support/random_graph.hpp"

#include <doctest/doctest.h>

#include <cstdlib>

#include "tests/layer_support/cases.hpp"

namespace clfuse::test {
namespace {

constexpr unsigned kGraphLayers = 12;

unsigned NumberFrom(const char* variable, unsigned otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : otherwise;
}

// CLFUSE_TEST_GRAPHS and CLFUSE_TEST_SEED replace the number of graphs and the first seed.
void ForRandomGraphs(unsigned first_seed, unsigned count, const std::function<void(const Network&)>& check) {
  const unsigned first = NumberFrom("CLFUSE_TEST_SEED", first_seed);
  for (unsigned seed = first; seed < first + NumberFrom("CLFUSE_TEST_GRAPHS", count); ++seed) {
    INFO("CLFUSE_TEST_SEED=", seed);
    Network net(seed);
    GrowRandomGraph(net, kGraphLayers);
    CHECK_NOTHROW(check(net));
  }
}

}  // namespace

TEST_SUITE("random") {
  TEST_CASE("random graphs agree with CpuRef") {
    ForRandomGraphs(1, 10, [](const Network& net) { CheckAgainstCpuRef(net, Poisoned()); });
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
    for (const std::string family : {"nvidia", "mali", "adreno", "other"}) {
      INFO("CLFUSE_DEVICE_FAMILY=", family);
      ForRandomGraphs(first_seed, 2, [&](const Network& net) {
        CheckAgainstCpuRef(net, Poisoned({{"CLFUSE_DEVICE_FAMILY", family}}));
      });
      first_seed += 100000;
    }
  }

  TEST_CASE("a shared reduction beside another task in one launch") {
    Network net(3013);
    GrowRandomGraph(net, kGraphLayers);
    CheckAgainstCpuRef(net, Poisoned({{"CLFUSE_DEVICE_FAMILY", "adreno"}}));
  }
}

}  // namespace clfuse::test
