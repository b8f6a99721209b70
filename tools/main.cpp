#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "tools/commands/commands.hpp"
#include "tools/models/builtin.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

constexpr int kFailureStatus = 2;  // 1 is for a mismatch, or a set-up that does not work

// Declares the commands and their options, and runs the command that is chosen.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "clfuse " CLFUSE_VERSION);
    app_.require_subcommand(0, 1);
    AddCommand("devices", "List the OpenCL devices, and check the set-up", Devices);
    AddRun();
    AddCheck();
    AddBench();
    AddExplain();
    AddTune();
  }

  int Execute(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    }
    if (chosen_ == nullptr) {
      fmt::print(stderr, "{}", app_.help());
      return kFailureStatus;
    }
    if (!device_.empty()) setenv("CLFUSE_DEVICE", device_.c_str(), 1);
    if (!range_.empty()) arguments_.inputs.range = {range_[0], range_[1]};
    arguments_.target.profile |= !arguments_.trace.empty();
    return chosen_(arguments_);
  }

 private:
  using Command = int (*)(const Arguments&);

  // An option that takes one value each time that it is given, and so leaves a following model alone.
  static CLI::Option* AddList(CLI::App* command, const char* name, std::vector<std::string>& list,
                              const char* help) {
    return command->add_option(name, list, help)->allow_extra_args(false);
  }

  CLI::App* AddCommand(const char* name, const char* help, Command run) {
    CLI::App* command = app_.add_subcommand(name, help)->callback([this, run] { chosen_ = run; });
    command->add_flag("--json", arguments_.json, "Print JSON instead of text");
    command->add_option("--device", device_, "An index from `clfuse devices`, or part of a name");
    command->add_option("--backends", arguments_.target.folder, "The folder of Arm NN's dynamic backends");
    return command;
  }

  CLI::App* AddModelCommand(const char* name, const char* help, Command run, bool one_model = true) {
    CLI::App* command = AddCommand(name, help, run);
    CLI::Option* models = command->add_option("model", arguments_.models,
                                              fmt::format("A .tflite or .armnn file, or {}NAME: {}",
                                                          kBuiltinPrefix, fmt::join(BuiltinNames(), ", ")));
    if (one_model) models->required()->expected(1)->allow_extra_args(false);
    Target& target = arguments_.target;
    AddList(command, "--on", target.backends, "Backends in order of preference [GpuAcc,CpuRef]")
        ->delimiter(',');
    command->add_option("--preload", target.preload, "A library that registers a backend when it is loaded");
    command->add_flag("--fp16", target.fp16, "Store float32 tensors as halves (ReduceFp32ToFp16)");
    command->add_flag("--fast-math", target.fast_math, "Permit less exact arithmetic (FastMathEnabled)");
    command->add_option("--tuning-file", target.tuning_file, "Where tuning results are kept");
    command->add_option("--batch", arguments_.model.batch, "The batch size of a built-in network")
        ->check(CLI::Range(1, 256));
    command->add_flag("--infer-shapes", arguments_.model.infer_shapes,
                      "Work out shapes that a .tflite file leaves open");
    return command;
  }

  void AddInputOptions(CLI::App* command) {
    AddList(command, "-i,--input", arguments_.inputs.files,
            "[NAME=]FILE for each input: .npy, a picture or raw bytes");
    command->add_option("--range", range_, "The input values for black and for white")
        ->expected(2)
        ->allow_extra_args(false);
    command->add_option("--seed", arguments_.inputs.seed,
                        "The seed of the noise that stands in for input files");
  }

  void AddTimingOptions(CLI::App* command) {
    command->add_option("--runs", arguments_.runs, "Timed runs [200]")->check(CLI::Range(1, 100'000'000));
    command->add_option("--seconds", arguments_.seconds, "Start no timed run after this long [10]")
        ->check(CLI::Range(0.0, 1e6));
  }

  void AddTolerance(CLI::App* command) {
    command->add_option("--tolerance", arguments_.tolerance, "The largest relative L2 error")
        ->check(CLI::Range(0.0, 1e6));
  }

  void AddRun() {
    CLI::App* run = AddModelCommand("run", "Run a model once", Run);
    AddInputOptions(run);
    run->add_option("--frame", arguments_.inputs.frame,
                    "Raw files are a camera's frames: FORMAT:WIDTHxHEIGHT[:stride=BYTES][:bt709][:full]")
        ->needs("--input");
    run->add_option("-o,--output", arguments_.output_folder, "A folder for the outputs, as output_N.npy");
    run->add_option("--top", arguments_.top, "How many of each output's largest values to print [5]");
    run->add_option("--labels", arguments_.labels, "A text file with one class name on each line");
  }

  void AddCheck() {
    CLI::App* check = AddModelCommand("check", "Compare a model's outputs with CpuRef's", Check);
    AddInputOptions(check);
    AddTolerance(check);
  }

  void AddBench() {
    CLI::App* bench =
        AddModelCommand("bench", "Time models; without any, all the built-in ones", Bench, false);
    AddInputOptions(bench);
    AddTimingOptions(bench);
    AddTolerance(bench);
    AddList(bench, "--beside", arguments_.peers, "Also time BACKEND, BACKEND@FOLDER or BACKEND@LIBRARY");
    bench->add_option("--markdown", arguments_.markdown, "Write the table to this file");
    bench->add_option("--chart", arguments_.chart, "Write an SVG chart to this file");
    bench->add_flag("--profile", arguments_.target.profile, "Time each kernel");
    bench->add_option("--trace", arguments_.trace, "Profile, and write a trace for Perfetto to this file");
  }

  void AddExplain() {
    CLI::App* explain = AddModelCommand("explain", "Show which layers went into which kernel", Explain);
    explain->add_option("--source", arguments_.source_folder, "A folder for the kernels' OpenCL C");
    explain->add_option("--html", arguments_.html,
                        "Write a page with the fused graph and the arena to this file");
  }

  void AddTune() {
    CLI::App* tune = AddModelCommand("tune", "Time each kernel's schedules, and keep the fastest", Tune);
    AddTimingOptions(tune);
    tune->add_option("--level", arguments_.tuning_level, "From 1, rapid, to 3, exhaustive [2]")
        ->check(CLI::Range(1, 3));
  }

  CLI::App app_{"Runs, checks, times and explains models on the clfuse backend of Arm NN.", "clfuse"};
  Arguments arguments_;
  std::string device_;
  std::vector<double> range_;
  Command chosen_ = nullptr;
};

}  // namespace
}  // namespace clfuse::tools

int main(int argc, char** argv) {
  try {
    return clfuse::tools::CommandLine().Execute(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "clfuse: {}\n", clfuse::tools::Printable(error.what()));
    return clfuse::tools::kFailureStatus;
  }
}
