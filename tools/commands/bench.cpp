#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/error.hpp"
#include "tools/commands/judge.hpp"
#include "tools/commands/profile.hpp"
#include "tools/commands/result.hpp"
#include "tools/hosts/armnn/host.hpp"
#include "tools/networks/architectures.hpp"
#include "tools/output/chart.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

// Two right backends round a near-tie differently, and later layers spread that. This only tells that a peer
// computes the same model; `check` judges.
constexpr double kQuantizedPeerTolerance = 0.15;

std::string LabelOf(const Model& model, const Target& target) {
  if (model.RunsOnClfuse(target)) return "clfuse";
  if (target.preload.empty()) return target.backends.front();
  return fmt::format("{} ({})", target.backends.front(),
                     std::filesystem::path(target.preload).filename().string());
}

// BACKEND, BACKEND@FOLDER or BACKEND@LIBRARY. A peer gets no fallback, so that its time is its own.
Target ParsePeer(const std::string& text, const Target& ours) {
  const size_t at = text.find('@');
  Target peer{.fp16 = ours.fp16,
              .fast_math = ours.fast_math,
              .backends = {text.substr(0, at)},
              .folder = BackendFolder(ours)};
  if (at == std::string::npos) return peer;
  const std::string path = text.substr(at + 1);
  if (!std::filesystem::exists(path)) Fail("--beside {}: there is no folder or library {}", text, path);
  (std::filesystem::is_directory(path) ? peer.folder : peer.preload) = path;
  return peer;
}

// Measures every model on one backend after another, and compares each backend's outputs with the first's.
class Benchmark {
 public:
  explicit Benchmark(const Arguments& arguments) : arguments_(arguments) {
    for (const std::string& argument : arguments.models)
      std::ranges::move(FindModels(argument), std::back_inserter(sources_));
    if (!sources_.empty()) return;
    if (ArmNnVersion().empty()) Fail("name a model to time: an .onnx, .tflite or .task file");
    for (const std::string& name : ClassifierNames()) sources_.push_back({name});
  }

  // Returns a row for each model and backend, model by model.
  Json RunAll() {
    std::vector<Target> targets{arguments_.target};
    for (const std::string& peer : arguments_.peers) targets.push_back(ParsePeer(peer, arguments_.target));
    Json rows = Json::array();
    for (size_t t = 0; t < targets.size(); ++t) {
      for (size_t m = 0; m < sources_.size(); ++m) rows[m * targets.size() + t] = RunOne(m, targets[t]);
      ForgetPreloaded(targets[t]);
    }
    return rows;
  }

 private:
  Json RunOne(size_t index, const Target& target) {
    const std::unique_ptr<Model> model = OpenModel(sources_[index], arguments_.model);
    const std::vector<Tensor> inputs = ReadInputs(model->outline().inputs, arguments_.inputs);
    std::optional<Session> session(std::in_place, *model, inputs, target);
    const Timing timing = Measure(*session, arguments_.runs, arguments_.seconds);
    std::vector<Tensor> outputs = session->Outputs();
    Json row{{"model", model->name()},
             {"host", model->host().name},
             {"backend", LabelOf(*model, target)},
             {"device", session->Device()},
             {"inputs", DescribeInputs(inputs)},
             {"load_ms", session->load_ms()},
             {"first_ms", timing.first_ms},
             {"median_ms", timing.median_ms},
             {"p95_ms", timing.p95_ms},
             {"runs", timing.runs},
             {"declined", DeclinedLayers(*session)}};
    if (model->RunsOnClfuse(target)) {
      session->Unload();
      const Json report = session->report();
      session.reset();
      for (const char* field : {"launches", "arena_bytes"}) row[field] = report[field];
      if (target.profile) row["kernels"] = KernelProfile(report);
      if (WantsCpuTime(model->host(), report)) {
        row["cpu"] = model->host().cpu;
        row["cpu_ms"] = MeasureCpu(*model, inputs, target, arguments_.runs, arguments_.seconds);
      }
    } else if (target.profile) {
      Fail("--profile needs the clfuse plugin");
    }

    if (index == baselines_.size()) {
      baselines_.push_back({timing.median_ms, std::move(outputs)});
      return row;
    }
    const double error = LargestError(baselines_[index].outputs, outputs);
    const bool is_quantized = !QuantizedTensors(model->outline()).empty();
    row["time_ratio"] = timing.median_ms / baselines_[index].median_ms;
    row["relative_error"] = error;
    row["matches"] = error <= arguments_.tolerance.value_or(is_quantized ? kQuantizedPeerTolerance
                                                                         : FloatTolerance(*model, target));
    return row;
  }

  bool WantsCpuTime(const Host& host, const Json& report) const {
    double flops = 0;
    for (const Json& launch : LaunchesOf(report)) flops += launch.value("flops", 0.0);
    return arguments_.times_cpu && arguments_.peers.empty() &&
           flops / host.cpu_flops_per_second <= arguments_.seconds;
  }

  struct Baseline {
    double median_ms;
    std::vector<Tensor> outputs;
  };

  const Arguments& arguments_;
  std::vector<Source> sources_;
  std::vector<Baseline> baselines_;
};

Table TableOfTimes(const Json& rows, bool has_peers) {
  std::vector<std::string> headings{"Model",      "Backend", ">Load ms", ">First ms",
                                    ">Median ms", ">p95 ms", ">Runs",    ">Launches"};
  if (has_peers) headings.insert(headings.end(), {">Time ratio", ">Distance"});
  if (std::any_of(rows.begin(), rows.end(), [](const Json& row) { return row.contains("cpu_ms"); }))
    headings.insert(headings.end(), {">CPU ms", ">Speed-up"});
  Table table(headings);
  for (const Json& row : rows) {
    std::vector<std::string> cells{row["model"], row["backend"]};
    for (const char* time : {"load_ms", "first_ms", "median_ms", "p95_ms"})
      cells.push_back(FormatNumber(row[time]));
    cells.push_back(row["runs"].dump());
    cells.push_back(row.contains("launches") ? row["launches"].dump() : "");
    if (row.contains("time_ratio")) {
      cells.push_back(FormatNumber(row["time_ratio"]));
      cells.push_back(
          fmt::format("{:.2g}{}", row.value("relative_error", 0.0), row["matches"] ? "" : " MISMATCH"));
    }
    if (row.contains("cpu_ms")) {
      cells.push_back(FormatNumber(row["cpu_ms"]));
      cells.push_back(FormatNumber(row.value("cpu_ms", 0.0) / row.value("median_ms", 0.0)));
    }
    table.Add(cells);
  }
  return table;
}

}  // namespace

int Bench(const Arguments& arguments) {
  const Json rows = Benchmark(arguments).RunAll();

  const Target& target = arguments.target;
  std::string title = rows[0]["device"];
  std::set<std::string> cpus;
  for (const Json& row : rows) {
    if (row.contains("cpu") && cpus.insert(row["cpu"]).second)
      title += (cpus.size() == 1 ? " beside " : " and ") + row.value("cpu", "");
  }
  if (arguments.model.batch != 1) title += fmt::format(", batch {}", arguments.model.batch);
  if (target.fp16) title += ", fp16";
  if (target.fast_math) title += ", fast math";
  if (target.profile) title += ", slowed by profiling";

  const Table table = TableOfTimes(rows, !arguments.peers.empty());
  std::string text = Printable(title) + "\n" + table.Text();
  std::vector<Bar> bars;
  for (const Json& row : rows) {
    text += DescribeDeclined(row["declined"]);
    if (row.contains("kernels"))
      text += "\n" + Printable(row.value("model", "")) + "\n" + DescribeProfile(row["kernels"]);
    bars.push_back({row["model"], row["backend"], row["median_ms"]});
    if (row.contains("cpu")) bars.push_back({row["model"], row["cpu"], row["cpu_ms"]});
  }
  if (!arguments.markdown.empty())
    WriteFile(arguments.markdown, EscapeMarkup(title) + "\n\n" + table.Markdown());
  if (!arguments.chart.empty()) WriteFile(arguments.chart, BarChart(title, bars));
  if (!arguments.trace.empty()) WriteFile(arguments.trace, DumpJson(PerfettoTrace(rows)));

  PrintResult(arguments,
              {{"device", rows[0]["device"]},
               {"batch", arguments.model.batch},
               {"fp16", target.fp16},
               {"fast_math", target.fast_math},
               {"results", rows}},
              text);
  return std::all_of(rows.begin(), rows.end(), [](const Json& row) { return row.value("matches", true); })
             ? 0
             : 1;
}

}  // namespace clfuse::tools
