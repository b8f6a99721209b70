#include "support/options.hpp"

#include <doctest/doctest.h>

#include "docs/options.md.hpp"
#include "support/text.hpp"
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

TEST_CASE("an option is set from text, by its name in CamelCase or snake_case") {
  Options options;
  SetOption(options, "TuningLevel", "2");
  SetOption(options, "kernel_profiling_enabled", "True");
  SetOption(options, "queue_priority", "LOW");
  SetOption(options, "transfer", "staged");
  SetOption(options, "opencl_library", " My Library.so");
  CHECK_FALSE(options.AllowsFastMath());
  SetOption(options, "precision", "half");
  CHECK(options.AllowsFastMath());
  CHECK(options == Options{.tuning_level = 2,
                           .kernel_profiling = true,
                           .precision = Precision::kHalf,
                           .opencl_library = " My Library.so",
                           .queue_priority = QueuePriority::kLow,
                           .transfer = Transfer::kStaged});
}

TEST_CASE("a bad key or text is an error that says what is known, and changes nothing") {
  Options options;
  for (const OptionSpec& spec : OptionTable()) {
    const std::string key = ToLower(spec.variable).substr(std::string_view("clfuse_").size());
    CHECK(FindOption(key) == &spec);
    CHECK_THROWS_WITH_AS(SetOption(options, "turbo", "1"), doctest::Contains(key.c_str()), Error);
  }
  CHECK_THROWS_WITH(SetOption(options, "tuning_level", "4"),
                    "the option tuning_level is \"4\", and must be an integer from 0 to 3");
  CHECK_THROWS_WITH(SetOption(options, "Precision", ""), doctest::Contains("one of: exact half"));
  CHECK_THROWS_WITH(SetOption(options, "cache", "maybe"), doctest::Contains("true or false"));
  CHECK(options == Options());
}

TEST_CASE("a typed value must have the option's type") {
  const struct {
    const char* name;
    OptionValue value;
    const char* advice;
  } cases[] = {
      {"TuningLevel", int64_t{4}, "from 0 to 3"}, {"TuningLevel", std::string("2"), "an integer"},
      {"TuningLevel", 1.0, "an integer"},         {"SaveCachedNetwork", int64_t{1}, "true or false"},
      {"QueuePriority", int64_t{1}, "a string"},  {"QueuePriority", std::string("urgent"), "low medium high"},
  };
  Options options;
  for (const auto& bad : cases)
    CHECK_THROWS_WITH(SetOption(options, *FindOption(bad.name), bad.value), doctest::Contains(bad.advice));
  CHECK(options == Options());
}

TEST_CASE("a misspelt variable draws a warning that names the nearest") {
  const std::pair<const char*, const char*> cases[] = {{"CLFUSE_TUNNING_LEVEL", "CLFUSE_TUNING_LEVEL"},
                                                       {"CLFUSE_FAST_MATH", "CLFUSE_FAST_MATH_ENABLED"},
                                                       {"CLFUSE_LOG", "CLFUSE_LOG_LEVEL"},
                                                       {"CLFUSE_CACHEDIR", "CLFUSE_CACHE_DIR"},
                                                       {"clfuse_device", "CLFUSE_DEVICE"}};
  const CapturedLog log;
  for (const char* known : {"CLFUSE_PRESET", "CLFUSE_TEST_SEED", "CLFUSE_MLGO_TUNING_FILE_PATH"})
    WithVariable(known, "1");
  CHECK(log.Text() == "");
  for (const auto& [typed, meant] : cases) {
    WithVariable(typed, "1");
    CHECK_CONTAINS(log.Text(), fmt::format("{}: did you mean {}?", typed, meant));
  }
}

TEST_CASE("the environment takes the spellings that people type") {
  for (const char* on : {"1", "true", "ON", "Yes", " True\r"})
    CHECK(WithVariable("CLFUSE_POISON", on).poison);
  for (const char* off : {"0", "false", "OFF", "no"}) CHECK_FALSE(WithVariable("CLFUSE_FUSION", off).fusion);
  CHECK(WithVariable("CLFUSE_FUSION", "").fusion);
  CHECK(WithVariable("CLFUSE_TUNING_LEVEL", " 3 ").tuning_level == 3);
  CHECK(WithVariable("CLFUSE_LOG_LEVEL", "WARN").log_level == LogLevel::kWarning);
  CHECK(WithVariable("CLFUSE_LOG_LEVEL", "off").log_level == LogLevel::kOff);
  CHECK(WithVariable("CLFUSE_PRECISION", "half").precision == Precision::kHalf);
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

TEST_CASE("a list takes its words in any case, and one bad word spoils it") {
  Options options;
  SetOption(options, "disabled_features", " HALF, dot shuf\r\n");
  CHECK(options.disabled_features == "half,dot,shuffle");
  CHECK_THROWS_WITH(SetOption(options, "disabled_features", "mma,fp16"),
                    doctest::Contains("any of: dot mma shuffle half wgmma megakernel all"));
  CHECK(options.disabled_features == "half,dot,shuffle");
}

TEST_CASE("a word is not made ambiguous by those that extend it") {
  const OptionSpec spec{"Family", "FAMILY", &Options::device_family, "", "mali mali-bifrost mobile"};
  Options options;
  for (const auto& [typed, word] : {std::pair("mali", "mali"), {"mali-b", "mali-bifrost"}, {"MAL", "mali"}}) {
    SetOption(options, spec, std::string(typed));
    CHECK(options.device_family == word);
  }
  CHECK_THROWS(SetOption(options, spec, std::string("m")));
}

TEST_CASE("the reference page has the table's row for every option") {
  for (const OptionSpec& spec : OptionTable()) {
    const auto as_text = [&]<typename Type>(Type Options::*field) {
      if constexpr (std::is_enum_v<Type>) {
        return std::string(Split(spec.words, ' ').at(static_cast<size_t>(Options().*field)));
      } else {
        return fmt::format("{}", Options().*field);
      }
    };
    const std::string row = fmt::format(
        "| `{}`<br>`{}` | {} | {}{} |", spec.name, spec.variable, std::visit(as_text, spec.field),
        spec.meaning,
        spec.words.empty() ? "" : fmt::format(" {} of `{}`.", spec.is_list ? "Any" : "One", spec.words));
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
