// CTest runs this suite on Oclgrind, and fails it on any report of a stray access, a race or a diverging
// barrier.

#include <doctest/doctest.h>

#include "tests/layer_support/cases.hpp"

namespace clfuse::test {

TEST_SUITE("oclgrind") {
  TEST_CASE("a sample of every kind of kernel, under each family's schedules") {
    const std::set<std::string> sample = {
        "3x3 SAME",
        "1x1 of a batch",
        "a window as large as the image",
        "depthwise 3x3 SAME",
        "transposed 3x3, stride 2",
        "FullyConnected of one row",
        "BatchMatMul",
        "Reduce Max",
        "Mean",
        "ArgMax",
        "Softmax along -1",
        "InstanceNormalization NHWC",
        "Pad",
        "Gather",
        "Concat of an input, a constant and one tensor twice",
        "a sequence with everything",
        "regular suppression",
    };
    Cases cases;
    for (Case& entry : AllCases()) {
      entry.types.resize(1);
      if (sample.contains(entry.name)) cases.push_back(std::move(entry));
    }
    REQUIRE(cases.size() == sample.size());
    for (const std::string family : {"cpu", "nvidia", "mali"}) {
      INFO("CLFUSE_DEVICE_FAMILY=", family);
      const ScopedVariables variables({{"CLFUSE_DEVICE_FAMILY", family}, {"CLFUSE_CACHE", "off"}});
      CheckCases(cases);
    }
  }

  TEST_CASE("Winograd's form, with tiles that overhang") {
    Network net;
    net.Output(net.Convolution(net.Input(Info({1, 5, 7, 16})), 17));
    CheckAgainstCpuRef(
        net, {.environment = {{"CLFUSE_FAST_MATH_ENABLED", "on"}, {"CLFUSE_DEVICE_FAMILY", "cpu"}}});
  }
}

}  // namespace clfuse::test
