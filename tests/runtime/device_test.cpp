#include "runtime/device.hpp"

#include <doctest/doctest.h>

#include <optional>

#include "runtime/opencl.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

TEST_CASE("a device is chosen by kind, index or name, and a GPU on a later platform comes first") {
  const std::vector<DeviceInfo> devices = {
      {.index = 0,
       .name = "pthread-7",
       .type = "cpu",
       .platform = "Portable",
       .platform_version = "PoCL 3.1"},
      {.index = 1, .name = "Old GPU", .type = "gpu", .defect = "its driver has no compiler"},
      {.index = 2, .name = "Mali-G610", .type = "gpu", .platform = "ARM Platform"},
      {.index = 3, .name = "GeForce RTX 4090", .vendor = "NVIDIA", .type = "gpu"},
  };
  const std::pair<const char*, size_t> cases[] = {{"", 2},       {"GPU", 2},  {"cpu", 0},
                                                  {" 3 ", 3},    {"0", 0},    {"MALI", 2},
                                                  {"nvidia", 3}, {"4090", 3}, {"pocl", 0}};
  for (const auto& [selector, index] : cases) CHECK(SelectDevice(devices, selector).index == index);
  for (const char* selector : {"1", "7", "-1", "radeon"}) {
    CHECK_THROWS_WITH_AS(SelectDevice(devices, selector), doctest::Contains("2: Mali-G610 (gpu"), NoDevice);
  }
  CHECK_THROWS_WITH(SelectDevice(devices, "old"), doctest::Contains("has no compiler"));
}

TEST_CASE("a device's family and limits come from its driver") {
  for (const char* family : {"mali", "adreno"}) {
    const TestDriver driver(family);
    CHECK(NameOf(ListDevices().at(0).profile.family) == family);
  }
  const TestDriver driver("poor");
  const DeviceProfile poor = ListDevices().at(0).profile;
  CHECK(poor.family == DeviceFamily::kOtherGpu);
  CHECK(poor.max_group_size == 64);
  CHECK(poor.max_allocation_bytes == 16 << 20);

  const DeviceProfile nvidia = ProfileAs(poor, "nvidia");
  CHECK(nvidia.family == DeviceFamily::kNvidia);
  CHECK(nvidia.compute_units > 100);
  CHECK(nvidia.max_group_size == 64);
  CHECK(nvidia.local_memory_bytes == poor.local_memory_bytes);
}

TEST_CASE("a placeholder count of compute units is not believed") {
  TestDriver driver("adreno");
  driver.SetInfo<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS, 9999);
  CHECK(ListDevices().at(0).profile.compute_units < 16);
  driver.SetInfo<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS, 12);
  CHECK(ListDevices().at(0).profile.compute_units == 12);
}

TEST_CASE("the embedded profile has 64-bit integers only by its extension") {
  TestDriver driver("poor");
  CHECK(ListDevices().at(0).profile.has_long);
  driver.SetInfo(CL_DEVICE_EXTENSIONS, std::string("cl_khr_byte_addressable_store"));
  CHECK(!ListDevices().at(0).profile.has_long);
}

TEST_CASE("optional features follow the extensions, and a dot product that is emulated is none") {
  TestDriver driver("adreno");
  const auto profile_with = [&](const std::string& extensions) {
    driver.SetInfo(CL_DEVICE_EXTENSIONS, extensions);
    return ListDevices().at(0).profile;
  };
  CHECK(profile_with("cl_intel_subgroups cl_khr_subgroup_shuffle").shuffle == Shuffle::kKhronos);
  CHECK(profile_with("cl_intel_subgroups").shuffle == Shuffle::kIntel);
  CHECK(profile_with("cl_khr_subgroups").shuffle == Shuffle::kNone);
  CHECK(profile_with("cl_khr_fp16").has_half);
  CHECK_FALSE(profile_with("cl_khr_fp64").has_half);

  CHECK(profile_with("cl_khr_integer_dot_product").dot_product == DotProduct::kNone);
  for (const bool accelerated : {false, true}) {
    const cl_device_integer_dot_product_acceleration_properties_khr properties{accelerated, 1, 1, 1, 1, 1};
    // SetInfo adds the last byte, which is zero.
    driver.SetInfo(CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR,
                   std::string(reinterpret_cast<const char*>(&properties), sizeof properties - 1));
    CHECK(ListDevices().at(0).profile.dot_product ==
          (accelerated ? DotProduct::kKhronos : DotProduct::kNone));
  }
}

TEST_CASE("a driver without a device is told apart from a bad selector") {
  TestDriver driver;
  const auto broken_step = [](const char* selector) -> std::optional<NoDevice::Step> {
    try {
      Device::Open(selector);
      return std::nullopt;
    } catch (const NoDevice& error) {
      return error.BrokenStep();
    }
  };
  CHECK((broken_step("no such device") == NoDevice::Step::kSelection));
  driver.Fail("clGetDeviceIDs", CL_DEVICE_NOT_FOUND);
  CHECK((broken_step("") == NoDevice::Step::kDevice));
}

TEST_CASE("users of a device share one context, which goes with the last") {
  const TestDriver driver;
  {
    const auto first = Device::Open("");
    CHECK(Device::Open("0").get() == first.get());
    CHECK(driver.calls("clCreateContext") == 1);
  }
  CHECK(driver.live_objects() == 0);
}

}  // namespace
}  // namespace clfuse::test
