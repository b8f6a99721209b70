#include <fmt/core.h>

#include <cstdlib>

#include "support/error.hpp"
#include "tools/commands/result.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {

int Tune(const Arguments& arguments) {
  const Model model(arguments.models.front(), arguments.model);
  const std::vector<Tensor> inputs = ReadInputs(model.inputs(), arguments.inputs);
  if (!arguments.target.IsOurs()) Fail("only the clfuse plugin can be tuned");

  // The environment would overrule the empty file that gives the untuned time.
  Target tuned = arguments.target;
  tuned.tuning_level = arguments.tuning_level;
  if (const char* file = std::getenv("CLFUSE_TUNING_FILE"); file != nullptr && tuned.tuning_file.empty()) {
    tuned.tuning_file = file;
  }
  unsetenv("CLFUSE_TUNING_FILE");
  unsetenv("CLFUSE_TUNING_LEVEL");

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
  const Json& report = session.report();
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
  PrintResult(arguments,
              {{"model", model.name()},
               {"device", session.Device()},
               {"level", tuned.tuning_level},
               {"untuned_ms", before_ms},
               {"tuned_ms", after_ms},
               {"gain", before_ms / after_ms},
               {"tuned_now", report["tuned_now"]},
               {"failures", failures},
               {"kernels", report["tuning"]}},
              table.Text() + summary);
  return 0;
}

}  // namespace clfuse::tools
