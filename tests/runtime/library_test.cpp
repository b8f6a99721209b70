// Which OpenCL library a process uses. CMakeLists.txt runs each case in a process of its own.
#include <dlfcn.h>
#include <doctest/doctest.h>

#include "tests/driver/test_driver.hpp"
#include "tests/runtime/sample_plan.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

// A board with libmali.so, whose ICD loader lists PoCL or nothing.
class Board {
 public:
  explicit Board(bool has_pocl) {
    if (has_pocl) ReplaceFile(vendors_ / "pocl.icd", "libpocl.so.2\n");
    setenv("OCL_ICD_VENDORS", vendors_.Path().c_str(), 1);
    // From now on it is found by its name.
    REQUIRE(dlopen(CLFUSE_TEST_LIBMALI, RTLD_NOW) != nullptr);
  }

 private:
  TestDriver driver_{"mali"};
  ScratchFolder vendors_;
};

TEST_CASE("no_driver: Mali's own library is used where the loader lists nothing" * doctest::skip()) {
  const Board board(false);
  const LoadedPlan loaded(SamplePlan());
  CHECK(loaded.device->Info().vendor == "ARM");
  CHECK(loaded.Run(1) == 1 + kSampleGain);
}

TEST_CASE("no_gpu: Mali's own library comes before a loader that has only a CPU" * doctest::skip()) {
  const Board board(true);
  CHECK(ListDevices().at(0).vendor == "ARM");
}

TEST_CASE("cpu_wanted: the loader is kept if it has the device that is asked for" * doctest::skip()) {
  const Board board(true);
  CHECK(Device::Open("cpu")->Info().type == "cpu");
}

TEST_CASE("named: OpenClLibrary is the only library tried, and the first to work stays" * doctest::skip()) {
  const Board board(true);
  CHECK_THROWS_WITH_AS(ListDevices({.opencl_library = "libnone.so"}), doctest::Contains("libnone.so"),
                       NoDevice);
  CHECK_THROWS_WITH_AS(ListDevices({.opencl_library = "libm.so.6"}), doctest::Contains("clGetPlatformIDs"),
                       NoDevice);
  CHECK(ListDevices({.opencl_library = "libOpenCL.so.1"}).at(0).type == "cpu");
  const CapturedLog log;
  CHECK(ListDevices({.opencl_library = CLFUSE_TEST_LIBMALI}).at(0).type == "cpu");
  CHECK_CONTAINS(log.Text(), "ignoring OpenClLibrary");
}

}  // namespace
}  // namespace clfuse::test
