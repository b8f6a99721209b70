#include "support/options.hpp"

#include <doctest/doctest.h>

#include "docs/options.md.hpp"
#include "support/log.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

Options WithVariable(const char* name, const char* value) {
  setenv(name, value, 1);
  Options options;
  ApplyEnvironment(options);
  unsetenv(name);
  return options;
}

TEST_CASE("options of the right type and place are stored silently") {
  const CapturedLog log;
  Options options;
  SetOption(options, OptionPlace::kRuntime, "TuningLevel", int64_t{2});
  SetOption(options, OptionPlace::kModel, "FastMathEnabled", true);
  SetOption(options, OptionPlace::kModel, "QueuePriority", std::string("LOW"));
  SetOption(options, OptionPlace::kRuntime, "TuningFile", std::string(" My Tuning.txt"));
  CHECK(options.tuning_level == 2);
  CHECK(options.fast_math);
  CHECK(options.queue_priority == "low");
  CHECK(options.tuning_file == " My Tuning.txt");
  CHECK(log.Text().empty());
}

TEST_CASE("a bad option draws a warning that names it, and changes nothing") {
  const struct {
    OptionPlace place;
    const char* name;
    OptionValue value;
    const char* advice;
  } cases[] = {
      {OptionPlace::kRuntime, "Turbo", true, "unknown"},
      {OptionPlace::kRuntime, "tuninglevel", int64_t{1}, "did you mean TuningLevel"},
      {OptionPlace::kRuntime, "TuningLevel", int64_t{4}, "from 0 to 3"},
      {OptionPlace::kRuntime, "TuningLevel", std::string("2"), "an integer"},
      {OptionPlace::kRuntime, "TuningLevel", 1.0, "an integer"},
      {OptionPlace::kModel, "TuningLevel", int64_t{1}, "CreationOptions"},
      {OptionPlace::kRuntime, "SaveCachedNetwork", true, "model options"},
      {OptionPlace::kModel, "SaveCachedNetwork", int64_t{1}, "true or false"},
      {OptionPlace::kModel, "QueuePriority", std::string("urgent"), "low medium high"},
  };
  for (const auto& bad : cases) {
    const CapturedLog log;
    Options options;
    SetOption(options, bad.place, bad.name, bad.value);
    CHECK_CONTAINS(log.Text(), bad.name);
    CHECK_CONTAINS(log.Text(), bad.advice);
    CHECK(options == Options());
  }
}

TEST_CASE("the environment takes the spellings that people type") {
  for (const char* on : {"1", "true", "ON", "Yes", " True\r"})
    CHECK(WithVariable("CLFUSE_POISON", on).poison);
  for (const char* off : {"0", "false", "OFF", "no"}) CHECK_FALSE(WithVariable("CLFUSE_FUSION", off).fusion);
  CHECK(WithVariable("CLFUSE_FUSION", "").fusion);
  CHECK(WithVariable("CLFUSE_TUNING_LEVEL", " 3 ").tuning_level == 3);
  CHECK(WithVariable("CLFUSE_LOG_LEVEL", "WARN").log_level == "warning");
  CHECK(WithVariable("CLFUSE_DEVICE_FAMILY", "Mali").device_family == "mali");

  const CapturedLog log;
  CHECK(WithVariable("CLFUSE_TUNING_LEVEL", "2x").tuning_level == 0);
  CHECK(WithVariable("CLFUSE_TUNING_LEVEL", "2x").tuning_level == 0);
  CHECK(Occurrences(log.Text(), "CLFUSE_TUNING_LEVEL=2x") == 1);
}

TEST_CASE("the cache folder follows the option, then XDG, then the home") {
  CHECK(CacheFolder({.cache = false, .cache_dir = "/a"}).empty());
  CHECK(CacheFolder({.cache_dir = "/a"}) == "/a");
  setenv("HOME", "/home/someone", 1);
  setenv("XDG_CACHE_HOME", "/b", 1);
  CHECK(CacheFolder({}) == "/b/clfuse");
  setenv("XDG_CACHE_HOME", "relative", 1);
  CHECK(CacheFolder({}) == "/home/someone/.cache/clfuse");
  CHECK(CacheFolder({.cache_dir = "~/kernels"}) == "/home/someone/kernels");
}

TEST_CASE("the reference page has the table's row for every option") {
  for (const OptionSpec& spec : OptionTable()) {
    const std::string places[] = {"runtime", "model", "either"};
    const std::string value =
        std::visit([](auto field) { return fmt::format("{}", Options().*field); }, spec.field);
    const std::string row = fmt::format("| `{}`<br>`{}` | {} | {} | {}{} |", spec.name, spec.variable,
                                        places[static_cast<size_t>(spec.place)], value, spec.meaning,
                                        spec.words.empty() ? "" : fmt::format(" One of `{}`.", spec.words));
    CHECK_MESSAGE(kOptions.find(row) != std::string::npos, "docs/options.md needs\n", row);
  }
}

TEST_CASE("a user's text cannot start a new line in the log") {
  const CapturedLog log;
  Warn("layer {}", "a\nclfuse: error: {}\x1b[2J");
  Log(LogLevel::kInfo, "quiet by default");
  CHECK(log.Text() == "clfuse: warning: layer a\\x0aclfuse: error: {}\\x1b[2J\n");
}

}  // namespace
}  // namespace clfuse::test
