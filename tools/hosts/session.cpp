#include "tools/hosts/session.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "tools/output/progress.hpp"

namespace clfuse::tools {
namespace {

constexpr const char* kReportVariable = "CLFUSE_REPORT_FILE";

// Where the user wants the report, before any session has claimed the variable.
const std::string& UsersReportFile() {
  static const std::string kPath =
      std::getenv(kReportVariable) != nullptr ? std::getenv(kReportVariable) : "";
  return kPath;
}

Timing MeasureAfter(double first_ms, Session& session, size_t runs, double seconds) {
  std::vector<double> times;
  const Stopwatch stopwatch;
  do {
    times.push_back(session.Run());
  } while (times.size() < runs && stopwatch.Microseconds() < seconds * 1e6);
  std::ranges::sort(times);
  return {first_ms, times[times.size() / 2], times[times.size() * 95 / 100], times.size()};
}

}  // namespace

Session::Session(Model& model, std::vector<Tensor> inputs, const Target& target, const Taps& taps)
    : model_(model), target_(target) {
  UsersReportFile();
  setenv(kReportVariable, (scratch_.path() / "report.json").c_str(), 1);
  const Progress progress("Loading " + model.name());
  runner_ = model.Load(std::move(inputs), target, taps);
  load_ms_ = runner_->LoadMilliseconds();
  ReadReport();
  if (model.RunsOnClfuse(target) && report_.is_null() && !model.host().compiles_late)
    Fail("the clfuse plugin was not used: this Arm NN has its own GpuAcc. Use --on ClFuse,CpuRef");
}

void Session::ReadReport() {
  const std::filesystem::path path = scratch_.path() / "report.json";
  if (!std::filesystem::exists(path)) return;
  const std::string text = ReadFile(path);
  if (!UsersReportFile().empty()) WriteFile(UsersReportFile(), text);
  report_ = Json::parse(text);
  if (report_["version"] != 1) Fail("the plugin is of another version of clfuse");
  if (model_.RunsOnClfuse(target_) && report_["device"].is_null())
    Fail("{}", report_.value("no_device_reason", "no device"));
}

double Session::Run() {
  if (std::exchange(has_run_, true)) return runner_->Run();
  const double milliseconds = runner_->Run();
  ReadReport();
  if (model_.RunsOnClfuse(target_) && report_.is_null())
    Fail("{} ran {} without asking clfuse", model_.host().title, model_.name());
  return milliseconds;
}

std::vector<Tensor> Session::Outputs() {
  if (!has_run_) Run();
  return runner_->Outputs();
}

void Session::FinishCompiling() {
  const Progress progress("Compiling " + model_.name());
  if (model_.host().compiles_late) load_ms_ += Run();
}

void Session::Unload() {
  runner_.reset();
  ReadReport();
}

std::string Session::Device() const {
  return report_.is_null() || report_["device"].is_null() ? model_.NameOfOther(target_)
                                                          : report_["device"].value("name", "");
}

Timing Measure(Session& session, size_t runs, double seconds) {
  const Progress progress("Running");
  return MeasureAfter(session.Run(), session, runs, seconds);
}

double MeasureCpu(Model& model, const std::vector<Tensor>& inputs, const Target& target, size_t runs,
                  double seconds) {
  constexpr double kLongRunMs = 2000;
  Session session(model, inputs, target.On(Target::Processor::kCpu));
  const Progress progress("Running on " + session.Device());
  const double first_ms = session.Run();
  return first_ms > kLongRunMs ? first_ms : MeasureAfter(first_ms, session, runs, seconds).median_ms;
}

std::vector<Tensor> OutputsOn(Model& model, const std::vector<Tensor>& inputs, const Target& target,
                              const Taps& taps) {
  Session session(model, inputs, target, taps);
  const Progress progress("Running on " + session.Device());
  return session.Outputs();
}

}  // namespace clfuse::tools
