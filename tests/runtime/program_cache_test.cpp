#include "runtime/program_cache.hpp"

#include <doctest/doctest.h>

#include <algorithm>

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

// Adds a kernel to `plan`, and makes it the one that runs last.
Plan WithNewKernel(Plan plan, const std::string& name) {
  std::string source = plan.kernels[0].source;
  plan.kernels.push_back({name, source.replace(source.find("add"), 3, name)});
  plan.run.back().kernel = plan.kernels.size() - 1;
  return plan;
}

std::string FileWithSuffix(const std::string& folder, const std::string& suffix) {
  for (const auto& file : fs::directory_iterator(folder)) {
    if (file.path().extension() == suffix) return file.path();
  }
  Fail("{} has no {}", folder, suffix);
}

TEST_CASE("no truncation or flipped bit of a program file gives a wrong binary") {
  const ProgramFile whole{{{{Hash("a")}, {1, 2, 3}}, {{Hash("b"), Hash("c")}, ProgramBinary(40, 7)}},
                          {Hash("d")}};
  const std::string file = EncodeProgramFile(whole);
  REQUIRE(DecodeProgramFile(file) == whole);
  const auto is_harmless = [&](const std::string& damaged) {
    return std::ranges::all_of(DecodeProgramFile(damaged).programs, [&](const StoredProgram& program) {
      return program.kernels.empty() || std::ranges::count(whole.programs, program) == 1;
    });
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

  const std::string entry = FileWithSuffix(options.cache_dir, ".clfp");
  const std::string index = FileWithSuffix(options.cache_dir, ".clfk");
  for (const std::string& path : {options.cache_dir, entry, index}) {
    CHECK((fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all)) ==
          fs::perms::none);
  }

  std::string flipped = ReadFile(entry);
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string& damaged : {std::string(), flipped.substr(0, 100), flipped}) {
    ReplaceFile(entry, damaged);
    CHECK(BuildsFromSource(options));
  }
  ReplaceFile(index, ReadFile(index).substr(0, 30));
  CHECK(BuildsFromSource(options));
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

TEST_CASE("kernels are found one by one, whichever batch they were built in") {
  TestDriver driver;
  const ScratchFolder folder;
  const Options options{.cache_dir = folder.Path()};
  const Plan two = WithNewKernel(SamplePlan(), "second");
  CHECK(BuildsFromSource(options, two));
  CHECK_FALSE(BuildsFromSource(options, SamplePlan()));

  LoadedPlan three(WithNewKernel(two, "third"), options);
  CHECK(three.Run(1) == 1 + kSampleGain);
  CHECK(three.programs.KernelsFromSource() == 1);
  CHECK(three.programs.KernelsFromCache() == 2);
  CHECK(three.programs.BuiltFromBinary() == 1);

  // A further plan builds, and saves, only what is new.
  three.programs.Save();
  driver.ResetCounts();
  three.programs.Build(WithNewKernel(SamplePlan(), "third"));
  three.programs.Save();
  CHECK(driver.calls() == 0);
  fs::remove_all(folder.Path());
  fs::create_directory(folder.Path());
  three.programs.Build(WithNewKernel(two, "fourth"));
  three.programs.Save();
  CHECK(three.programs.KernelsFromSource() == 2);
  CHECK(std::distance(fs::directory_iterator(folder.Path()), {}) == 2);
}

TEST_CASE("a cached network carries the verdicts of probes") {
  const ScratchFolder scratch;
  Options options{
      .save_cached_network = true, .cached_network_file_path = scratch / "network", .cache = false};
  ProgramCache saving(options);
  saving.AddVerdict(Hash("good"), true);
  saving.AddVerdict(Hash("bad"), false);
  saving.SaveNetwork({{{Hash("kernel")}, {1}}});
  options.save_cached_network = false;
  const ProgramCache cache(options);
  CHECK((cache.FindVerdict(Hash("good")) == true));
  CHECK((cache.FindVerdict(Hash("bad")) == false));
  CHECK_FALSE(cache.FindVerdict(Hash("other")).has_value());
}

TEST_CASE("the cache drops the programs unused for longest, and no other file") {
  const ScratchFolder folder;
  ReplaceFile(folder / "notes.txt", std::string(2 << 20, 'x'));
  const ProgramCache cache({.cache_dir = folder.Path(), .cache_size_mb = 1});
  const auto program = [](const char* kernel) {
    return StoredProgram{{Hash(kernel)}, ProgramBinary(400 << 10, 1)};
  };
  cache.Add({program("used"), program("unused")});
  for (const auto& file : fs::directory_iterator(folder.Path())) {
    fs::last_write_time(file, file.last_write_time() - std::chrono::hours(1));
  }
  CHECK((cache.Find(Hash("used")) == program("used")));
  cache.Add({program("new")});
  CHECK_FALSE(cache.Find(Hash("unused")).has_value());
  CHECK((cache.Find(Hash("used")) == program("used")));
  CHECK((cache.Find(Hash("new")) == program("new")));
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

TEST_CASE("a program file of the first release opens, and costs a build") {
  // As that release encoded the binary {1, 2, 3} under the key {4, 5}.
  using namespace std::string_literals;
  const std::string released =
      "\x14\x00\x00\x00\x43\x4c\x46\x50\x00\x00\x00\x00\x08\x00\x0c\x00\x04\x00\x08\x00\x08\x00\x00\x00"
      "\x01\x00\x00\x00\x04\x00\x00\x00\x01\x00\x00\x00\x10\x00\x00\x00\x00\x00\x0a\x00\x2c\x00\x04\x00"
      "\x18\x00\x1c\x00\x0a\x00\x00\x00\x04\x00\x00\x00\x00\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x00"
      "\x00\x00\x00\x00\x14\x00\x00\x00\xd0\xb8\xc4\xcb\x88\xeb\x77\xac\x3e\x73\xae\x32\x76\x9b\xce\xeb"
      "\x03\x00\x00\x00\x01\x02\x03\x00"s;
  CHECK(DecodeProgramFile(released) == ProgramFile{.programs = {{.binary = {1, 2, 3}}}});
  const ScratchFolder scratch;
  ReplaceFile(scratch / "network", released);
  const CapturedLog log;
  CHECK(BuildsFromSource({.cached_network_file_path = scratch / "network", .cache = false}));
  CHECK(Occurrences(log.Text(), "damaged") == 0);
}

TEST_CASE("a full disk costs a warning") {
  const CapturedLog log;
  CHECK(BuildsFromSource(
      {.save_cached_network = true, .cached_network_file_path = "/dev/full", .cache = false}));
  CHECK_CONTAINS(log.Text(), "No space left");
}

}  // namespace
}  // namespace clfuse::test
