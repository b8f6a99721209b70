#include "runtime/program_cache.hpp"

#include <doctest/doctest.h>

#include "runtime/opencl.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/runtime/sample_plan.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

namespace fs = std::filesystem;

// Loads, runs and saves the sample, and says whether that took a build from source.
bool BuildsFromSource(const Options& options, const Plan& plan = SamplePlan()) {
  LoadedPlan loaded(plan, options);
  CHECK(loaded.Run(1) == 1 + kSampleGain);
  loaded.programs.Save();
  return loaded.programs.BuiltFromSource() > 0;
}

TEST_CASE("no truncation or flipped bit of a program file gives a wrong binary") {
  const ProgramBinaries programs = {{Hash("a"), {1, 2, 3}}, {Hash("b"), ProgramBinary(40, 7)}};
  const std::string file = EncodePrograms(programs);
  REQUIRE(DecodePrograms(file) == programs);
  const auto is_harmless = [&](const std::string& damaged) {
    for (const auto& [key, binary] : DecodePrograms(damaged)) {
      if (programs.contains(key) && programs.at(key) != binary) return false;
    }
    return true;
  };
  for (size_t bytes = 0; bytes < file.size(); ++bytes) CHECK(is_harmless(file.substr(0, bytes)));
  for (size_t bit = 0; bit < file.size() * 8; ++bit) {
    std::string flipped = file;
    flipped[bit / 8] ^= static_cast<char>(1 << bit % 8);
    CHECK(is_harmless(flipped));
  }
}

TEST_CASE("the cache is private, and serves only the same source, options and driver") {
  TestDriver driver;
  const ScratchFolder scratch;
  const Options options{.cache_dir = scratch / "new/folder"};
  CHECK(BuildsFromSource(options));
  driver.ResetCounts();
  CHECK_FALSE(BuildsFromSource(options));
  CHECK(driver.calls("clCreateProgramWithSource") == 0);

  const std::string entry = fs::directory_iterator(options.cache_dir)->path();
  for (const std::string& path : {options.cache_dir, entry}) {
    CHECK((fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all)) ==
          fs::perms::none);
  }

  std::string flipped = ReadFile(entry);
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string& damaged : {std::string(), flipped.substr(0, 100), flipped}) {
    ReplaceFile(entry, damaged);
    CHECK(BuildsFromSource(options));
  }
  CHECK_FALSE(BuildsFromSource(options));

  // A program that came from the cache can go into a cached network.
  const std::string network = scratch / "network";
  CHECK_FALSE(BuildsFromSource(
      {.save_cached_network = true, .cached_network_file_path = network, .cache_dir = options.cache_dir}));
  CHECK_FALSE(BuildsFromSource({.cached_network_file_path = network, .cache = false}));

  driver.Fail("clCreateProgramWithBinary", CL_INVALID_BINARY);
  CHECK(BuildsFromSource(options));
  Plan other = SamplePlan();
  other.build_options = "-DOTHER";
  CHECK(BuildsFromSource(options, other));
  driver.SetInfo(CL_DEVICE_VERSION, std::string("OpenCL 3.0 v1.r99p0"));
  CHECK(BuildsFromSource(options));
}

TEST_CASE("the cache drops the programs unused for longest, and no other file") {
  const ScratchFolder folder;
  ReplaceFile(folder / "notes.txt", std::string(2 << 20, 'x'));
  const ProgramCache cache({.cache_dir = folder.Path(), .cache_size_mb = 1});
  const ProgramBinary binary(400 << 10, 1);
  cache.Add({{Hash("used"), binary}, {Hash("unused"), binary}});
  for (const auto& file : fs::directory_iterator(folder.Path())) {
    fs::last_write_time(file, file.last_write_time() - std::chrono::hours(1));
  }
  CHECK(cache.Find(Hash("used")) == binary);
  cache.Add({{Hash("new"), binary}});
  CHECK(cache.Find(Hash("unused")).empty());
  CHECK(cache.Find(Hash("used")) == binary);
  CHECK(cache.Find(Hash("new")) == binary);
  CHECK(fs::exists(folder / "notes.txt"));
}

TEST_CASE("a folder that cannot be made, or that others may write, is not used") {
  const ScratchFolder scratch;
  ReplaceFile(scratch / "file", "");
  fs::permissions(scratch.Path(), fs::perms::all);
  for (const std::string& folder : {scratch / "file/cache", scratch.Path()}) {
    const CapturedLog log;
    CHECK_FALSE(ProgramCache({.cache_dir = folder}).HasFolder());
    CHECK_CONTAINS(log.Text(), folder);
  }
}

TEST_CASE("a cached network is written only when asked, by path or by descriptor") {
  const ScratchFolder scratch;
  const std::string path = scratch / "network";
  const CapturedLog log;
  ReplaceFile(path, "another backend's bytes");
  CHECK(BuildsFromSource({.cached_network_file_path = path, .cache = false}));
  CHECK(ReadFile(path) == "another backend's bytes");
  CHECK_CONTAINS(log.Text(), "Set SaveCachedNetwork");

  CHECK(BuildsFromSource({.save_cached_network = true, .cached_network_file_path = path, .cache = false}));
  CHECK_FALSE(BuildsFromSource({.cached_network_file_path = path, .cache = false}));

  Plan other = SamplePlan();
  other.build_options = "-DOTHER";
  CHECK(BuildsFromSource({.cached_network_file_path = path, .cache = false}, other));
  CHECK_CONTAINS(log.Text(), "another model");

  const int descriptor = open((scratch / "other").c_str(), O_RDWR | O_CREAT, 0600);
  CHECK(
      BuildsFromSource({.save_cached_network = true, .cached_file_descriptor = descriptor, .cache = false}));
  CHECK_FALSE(BuildsFromSource({.cached_file_descriptor = descriptor, .cache = false}));
  CHECK(close(descriptor) == 0);
}

TEST_CASE("a full disk costs a warning") {
  const CapturedLog log;
  CHECK(BuildsFromSource(
      {.save_cached_network = true, .cached_network_file_path = "/dev/full", .cache = false}));
  CHECK_CONTAINS(log.Text(), "No space left");
}

}  // namespace
}  // namespace clfuse::test
