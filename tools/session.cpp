#include "tools/session.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <armnn/Logging.hpp>
#include <armnn/Utils.hpp>
#include <chrono>
#include <cstdlib>
#include <set>

#include "support/error.hpp"
#include "tools/output/progress.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kReportVariable = "CLFUSE_REPORT_FILE";

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// Arm NN logs to standard output, which is ours, and gives the reason for some failures only there.
struct HostLog : armnn::LogSink {
  void Consume(const std::string& message) override { text += message + " "; }

  static HostLog& Get() {
    static const auto kLog = [] {
      auto log = std::make_shared<HostLog>();
      armnn::ConfigureLogging(false, false, armnn::LogSeverity::Warning);
      armnn::SimpleLogger<armnn::LogSeverity::Warning>::Get().AddSink(log);
      armnn::SimpleLogger<armnn::LogSeverity::Error>::Get().AddSink(log);
      return log;
    }();
    return *kLog;
  }

  // Returns and forgets what was logged.
  static std::string Take() { return HostMessage(std::exchange(Get().text, "")); }

  std::string text;
};

// Where the user wants the report, before any session has claimed the variable.
const std::string& UsersReportFile() {
  static const std::string kPath =
      std::getenv(kReportVariable) != nullptr ? std::getenv(kReportVariable) : "";
  return kPath;
}

}  // namespace

armnn::IRuntimePtr CreateRuntime(const Target& target) {
  HostLog::Take();
  if (!target.preload.empty()) {
    const bool is_path = std::filesystem::exists(target.preload);
    const std::string library = is_path ? std::filesystem::absolute(target.preload).string() : target.preload;
    if (dlopen(library.c_str(), RTLD_NOW) == nullptr) Fail("cannot preload {}", dlerror());
  }

  armnn::IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = target.Folder();
  if (!std::filesystem::is_directory(target.Folder())) Fail("there is no backend folder {}", target.Folder());
  armnn::BackendOptions gpu(target.backends.front(), {{"TuningLevel", target.tuning_level},
                                                      {"KernelProfilingEnabled", target.profile}});
  if (!target.tuning_file.empty()) gpu.AddOption({"TuningFile", target.tuning_file});
  options.m_BackendOptions.push_back(gpu);
  armnn::IRuntimePtr runtime = armnn::IRuntime::Create(options);

  std::set<std::string> known;
  for (const armnn::BackendId& backend : runtime->GetDeviceSpec().GetSupportedBackends())
    known.insert(backend.Get());
  for (const std::string& backend : target.backends) {
    if (known.contains(backend)) continue;
    Fail("Arm NN finds no backend '{}' in {}; it has [{}]. {}", backend, target.Folder(),
         fmt::join(known, ", "), HostLog::Take());
  }
  return runtime;
}

Session::Session(const Model& model, std::vector<Tensor> inputs, const Target& target)
    : target_(target), inputs_(std::move(inputs)), outputs_(model.outputs()) {
  UsersReportFile();
  setenv(kReportVariable, (scratch_.path() / "report.json").c_str(), 1);
  runtime_ = CreateRuntime(target);
  Load(model);
  ReadReport();
  // Timing or checking the fallback in the plugin's name would mislead.
  if (target.IsOurs() && report_.is_null())
    Fail("the clfuse plugin was not used: this Arm NN has its own GpuAcc. Use --on ClFuse,CpuRef");
  if (target.IsOurs() && report_["device"].is_null())
    Fail("{}", report_.value("no_device_reason", "no device"));

  for (size_t i = 0; i < inputs_.size(); ++i) {
    armnn::TensorInfo info = inputs_[i].info;
    info.SetConstant();
    bound_inputs_.emplace_back(model.input_ids()[i], armnn::ConstTensor(info, inputs_[i].bytes.data()));
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    Tensor& output = outputs_[i];
    output.info = runtime_->GetOutputTensorInfo(id_, model.output_ids()[i]);
    output.bytes.assign(output.info.GetNumBytes(), '\xFF');  // what is never written reads as NaN
    bound_outputs_.emplace_back(model.output_ids()[i], armnn::Tensor(output.info, output.bytes.data()));
  }
}

void Session::Load(const Model& model) {
  armnn::OptimizerOptionsOpaque options;
  options.SetReduceFp32ToFp16(target_.fp16);
  if (model.infers_shapes()) options.SetShapeInferenceMethod(armnn::ShapeInferenceMethod::InferAndValidate);
  if (target_.fast_math) options.AddModelOption({target_.backends.front(), {{"FastMathEnabled", true}}});
  const std::vector<armnn::BackendId> backends(target_.backends.begin(), target_.backends.end());

  const Progress progress("Compiling for " + target_.backends.front());
  const Clock::time_point start = Clock::now();
  std::string reason;
  try {
    auto optimized = armnn::Optimize(model.network(), backends, runtime_->GetDeviceSpec(), options);
    if (runtime_->LoadNetwork(id_, std::move(optimized), reason) == armnn::Status::Success) {
      load_ms_ = MillisecondsSince(start);
      return;
    }
  } catch (const std::exception& error) {
    reason = fmt::format("{}. {}", error.what(), HostLog::Take());
  }
  Fail("cannot load {} on {}: {}", model.name(), fmt::join(target_.backends, ","), HostMessage(reason));
}

void Session::ReadReport() {
  const std::filesystem::path path = scratch_.path() / "report.json";
  if (!std::filesystem::exists(path)) return;
  const std::string text = ReadFile(path);
  if (!UsersReportFile().empty()) WriteFile(UsersReportFile(), text);
  report_ = Json::parse(text);
  if (report_["version"] != 1) Fail("the plugin in {} is of another version of clfuse", target_.Folder());
}

double Session::Run() {
  const Clock::time_point start = Clock::now();
  if (runtime_->EnqueueWorkload(id_, bound_inputs_, bound_outputs_) != armnn::Status::Success) {
    Fail("the inference failed: {}", HostLog::Take());
  }
  return MillisecondsSince(start);
}

void Session::Unload() {
  runtime_->UnloadNetwork(id_);
  ReadReport();
}

std::string Session::Device() const {
  return report_.is_null() ? target_.backends.front() : report_["device"].value("name", "");
}

Timing Measure(Session& session, size_t runs, double seconds) {
  const Progress progress("Running on " + session.Device());
  const double first_ms = session.Run();
  std::vector<double> times;
  const Clock::time_point start = Clock::now();
  do {
    times.push_back(session.Run());
  } while (times.size() < runs && MillisecondsSince(start) < seconds * 1000);
  std::ranges::sort(times);
  return {first_ms, times[times.size() / 2], times[times.size() * 95 / 100], times.size()};
}

std::vector<Tensor> ReferenceOutputs(const Model& model, const std::vector<Tensor>& inputs,
                                     const Target& target) {
  Session session(model, inputs, target.Reference());
  const Progress progress("Running on CpuRef");
  session.Run();
  return session.outputs();
}

double DefaultTolerance(const Model& model, const Target& target) {
  bool is_reduced = target.fp16 || target.fast_math;
  for (const armnn::IConnectableLayer* layer : model.layers()) {
    const armnn::TensorInfo& info = layer->GetOutputSlot(0).GetTensorInfo();
    // One near-tie that rounds the other way changes many roundings in the layers after it.
    if (info.IsQuantized()) return 0.15;
    is_reduced = is_reduced || info.GetDataType() == armnn::DataType::Float16;
  }
  return is_reduced ? 5e-2 : 1e-4;
}

}  // namespace clfuse::tools
