#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "tools/commands/profile.hpp"
#include "tools/commands/result.hpp"
#include "tools/models/builtin.hpp"
#include "tools/output/chart.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

std::string LabelOf(const Target& target) {
  if (target.IsOurs()) return "clfuse";
  if (target.preload.empty()) return target.backends.front();
  return fmt::format("{} ({})", target.backends.front(),
                     std::filesystem::path(target.preload).filename().string());
}

// BACKEND, BACKEND@FOLDER or BACKEND@LIBRARY. A peer gets no fallback, so that its time is its own.
Target ParsePeer(const std::string& text, const Target& ours) {
  const size_t at = text.find('@');
  Target peer{.backends = {text.substr(0, at)},
              .folder = ours.Folder(),
              .fp16 = ours.fp16,
              .fast_math = ours.fast_math};
  if (at == std::string::npos) return peer;
  const std::string path = text.substr(at + 1);
  if (!std::filesystem::exists(path)) Fail("--beside {}: there is no folder or library {}", text, path);
  (std::filesystem::is_directory(path) ? peer.folder : peer.preload) = path;
  return peer;
}

// Measures every model on one backend after another, and compares each backend's outputs with the first's.
class Benchmark {
 public:
  explicit Benchmark(const Arguments& arguments) : arguments_(arguments), sources_(arguments.models) {
    if (sources_.empty()) {
      for (const std::string& name : ClassifierNames())
        sources_.push_back(std::string(kBuiltinPrefix) + name);
    }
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
    const Model model(sources_[index], arguments_.model);
    Session session(model, ReadInputs(model.inputs(), arguments_.inputs), target);
    const Timing timing = Measure(session, arguments_.runs, arguments_.seconds);
    Json row{
        {"model", model.name()},        {"backend", LabelOf(target)},  {"device", session.Device()},
        {"load_ms", session.load_ms()}, {"first_ms", timing.first_ms}, {"median_ms", timing.median_ms},
        {"p95_ms", timing.p95_ms},      {"runs", timing.runs},         {"declined", DeclinedLayers(session)}};
    if (target.IsOurs()) {
      for (const char* field : {"launches", "arena_bytes"}) row[field] = session.report()[field];
    }
    if (target.profile) {
      if (!target.IsOurs()) Fail("--profile needs the clfuse plugin");
      session.Unload();
      row["kernels"] = KernelProfile(session.report());
    }

    if (index == baselines_.size()) {
      baselines_.push_back({timing.median_ms, session.outputs()});
      return row;
    }
    const double error = LargestError(baselines_[index].outputs, session.outputs());
    row["time_ratio"] = timing.median_ms / baselines_[index].median_ms;
    row["relative_error"] = error;
    row["matches"] = error <= arguments_.tolerance.value_or(DefaultTolerance(model, target));
    return row;
  }

  struct Baseline {
    double median_ms;
    std::vector<Tensor> outputs;
  };

  const Arguments& arguments_;
  std::vector<std::string> sources_;
  std::vector<Baseline> baselines_;
};

Table TableOfTimes(const Json& rows, bool has_peers) {
  std::vector<std::string> headings{"Model",      "Backend", ">Load ms", ">First ms",
                                    ">Median ms", ">p95 ms", ">Runs",    ">Launches"};
  if (has_peers) headings.insert(headings.end(), {">Time ratio", ">Distance"});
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
    table.Add(cells);
  }
  return table;
}

}  // namespace

int Bench(const Arguments& arguments) {
  const Json rows = Benchmark(arguments).RunAll();

  const Target& target = arguments.target;
  std::string title = rows[0]["device"];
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
  }
  if (!arguments.markdown.empty())
    WriteFile(arguments.markdown, EscapeMarkup(title) + "\n\n" + table.Markdown());
  if (!arguments.chart.empty()) WriteFile(arguments.chart, BarChart(title, bars, 1 + arguments.peers.size()));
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
