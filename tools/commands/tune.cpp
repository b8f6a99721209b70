#include <fmt/core.h>

#include <cstdlib>

#include "support/error.hpp"
#include "tools/commands/result.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

// They would overrule what each load is to use.
std::string TakeTuningVariables() {
  const char* variable = std::getenv("CLFUSE_TUNING_FILE");
  std::string file = variable != nullptr ? variable : "";
  unsetenv("CLFUSE_TUNING_FILE");
  unsetenv("CLFUSE_TUNING_LEVEL");
  return file;
}

Finding TuneModel(Model& model, const Arguments& arguments) {
  const std::vector<Tensor> inputs = ReadInputs(model.outline().inputs, arguments.inputs);
  if (!model.RunsOnClfuse(arguments.target)) Fail("only the clfuse plugin can be tuned");

  Target tuned = arguments.target;
  tuned.tuning_level = arguments.tuning_level;

  // That this file is missing is no news. Later, the tuner logs each kernel that it finishes.
  const bool sets_log_level = std::getenv("CLFUSE_LOG_LEVEL") == nullptr;
  if (sets_log_level) setenv("CLFUSE_LOG_LEVEL", "error", 1);
  const TemporaryFolder scratch;
  Target untuned = arguments.target;
  untuned.tuning_file = scratch.path() / "none.txt";
  const double before_ms = [&] {
    Session session(model, inputs, untuned);
    return Measure(session, arguments.runs, arguments.seconds).median_ms;
  }();

  if (sets_log_level) setenv("CLFUSE_LOG_LEVEL", "info", 1);
  Session session(model, inputs, tuned);
  session.FinishCompiling();
  if (sets_log_level) unsetenv("CLFUSE_LOG_LEVEL");
  const Json report = session.report();
  const std::vector<std::string> failures = report.value("tuning_failures", Json::array());
  if (report["tuned_now"] == 0 && !failures.empty()) Fail("nothing was tuned: {}", failures.front());
  const double after_ms = Measure(session, arguments.runs, arguments.seconds).median_ms;

  Table table({">Untuned µs", ">Tuned µs", "Schedule", "Kernel"});
  for (const Json& kernel : report["tuning"]) {
    table.Add({FormatNumber(kernel["default_microseconds"]), FormatNumber(kernel["microseconds"]),
               kernel["schedule"], kernel["key"]});
  }
  const std::string summary = fmt::format(
      "Tuned {} kernels in {} s on {}, and reused {} results\nMedian inference: {} ms untuned, {} ms tuned, "
      "{:.2f}x\n",
      report.value("tuned_now", 0), FormatNumber(session.load_ms() / 1000), Printable(session.Device()),
      std::ssize(report["tuning"]) - report.value("tuned_now", 0), FormatNumber(before_ms),
      FormatNumber(after_ms), before_ms / after_ms);
  return {{{"device", session.Device()},
           {"level", tuned.tuning_level},
           {"untuned_ms", before_ms},
           {"tuned_ms", after_ms},
           {"gain", before_ms / after_ms},
           {"tuned_now", report["tuned_now"]},
           {"failures", failures},
           {"kernels", report["tuning"]}},
          table.Text() + summary};
}

}  // namespace

int Tune(const Arguments& arguments) {
  Arguments settled = arguments;
  const std::string file = TakeTuningVariables();
  if (settled.target.tuning_file.empty()) settled.target.tuning_file = file;
  return ForEachModel(settled, TuneModel);
}

}  // namespace clfuse::tools
