// Keys and schedules are stored by users, so the compiler must go on naming the same work as it did.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/backend/application.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

constexpr uint32_t kComputeUnitsQuery = 0x1002;

// What the first release wrote for the network below.
const std::string kReleasedTuning =
    "clfuse-tuning-1\tMali-G710 r0p0\tcontract_1x1024x32x144_75d14a9dd8f37861\tregisters width=4 depth=4 "
    "rows=4 vectors=1 items=4 bands=8 split=1 unroll=1\t1\t264.97\t393.29\n"
    "clfuse-tuning-1\tMali-G710 r0p0\trows_8x1_ab9e45d63a051669\trows width=4 rows=4 "
    "group=64\t1\t45.55\t54.80\n";

TEST_CASE("the results in a tuning file of the first release still apply") {
  TestDriver driver("mali");
  driver.SetInfo<uint32_t>(kComputeUnitsQuery, 4);
  const ScratchFolder folder;
  ReplaceFile(folder / "tuning", kReleasedTuning);
  Network network;
  network.Output(network.Convolution(network.Input(Info({1, 32, 32, 16})), 32), "convolution");
  network.Output(network.Add(network->AddSoftmaxLayer({}), {network.Input(Info({8, 1000}))}), "softmax");

  const auto runtime = CreateRuntime({{"TuningFile", folder / "tuning"}, {"ReportFile", folder / "report"}});
  Load(*runtime, OptimizeFor(*runtime, network));
  CHECK(ReadJson(folder / "report")["tuning"].size() == Occurrences(kReleasedTuning, "\n"));
  CHECK(ReadFile(folder / "tuning") == kReleasedTuning);
}

}  // namespace
}  // namespace clfuse::test
