#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "support/error.hpp"
#include "tools/commands/commands.hpp"
#include "tools/hosts/armnn/host.hpp"
#include "tools/networks/architectures.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

constexpr int kFailureStatus = 2;  // 1 is for a mismatch, or a set-up that does not work

constexpr const char* kArmNnGroup = "Options of Arm NN";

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
      const int status = app_.exit(request);
      if (!std::cout.flush()) Fail("cannot write to standard output");
      return status;
    }
    if (chosen_ == nullptr) {
      fmt::print(stderr, "{}", app_.help());
      return kFailureStatus;
    }
    if (!device_.empty()) setenv("CLFUSE_DEVICE", device_.c_str(), 1);
    if (!range_.empty()) arguments_.inputs.scaling.range = {range_[0], range_[1]};
    arguments_.model.batch = arguments_.inputs.batch.value_or(1);
    if (!frame_.empty()) {
      arguments_.inputs.convert_frame = [this](std::string_view file, Tensor& input) {
        ConvertFrame(file, frame_, arguments_.inputs.scaling, arguments_.target, input);
      };
    }
    SettleHost();
    arguments_.target.profile |= !arguments_.trace.empty();
    return chosen_(arguments_);
  }

 private:
  using Command = int (*)(const Arguments&);

  // An option that only Arm NN has chooses that host.
  void SettleHost() {
    std::string& host = arguments_.model.host;
    for (const CLI::Option* option : app_.get_subcommands().front()->parse_order()) {
      if (option->get_group() != kArmNnGroup) continue;
      if (!host.empty() && host != kArmNn.name)
        Fail("{} is for Arm NN, and not for {}", option->get_name(), host);
      host = kArmNn.name;
    }
  }

  // An option that takes one value each time that it is given, and so leaves a following model alone.
  template <typename Item>
  static CLI::Option* AddList(CLI::App* command, const char* name, std::vector<Item>& list,
                              const char* help) {
    return command->add_option(name, list, help)->allow_extra_args(false);
  }

  CLI::App* AddCommand(const char* name, const char* help, Command run) {
    CLI::App* command = app_.add_subcommand(name, help)->callback([this, run] { chosen_ = run; });
    command->add_flag("--json", arguments_.json, "Print JSON instead of text");
    command->add_option("--device", device_, "An index from `clfuse devices`, or part of a name");
    command->add_option("--backends", arguments_.target.folder, "The folder of Arm NN's dynamic backends")
        ->group(kArmNnGroup);
    return command;
  }

  CLI::App* AddModelCommand(const char* name, const char* help, Command run, bool one_model = true) {
    CLI::App* command = AddCommand(name, help, run);
    std::string kinds = "An .onnx, .tflite or .task file, or FILE.task:MODEL";
    if (!ArmNnVersion().empty())
      kinds +=
          fmt::format("; an .armnn file, or {}NAME: {}", kBuiltinPrefix, fmt::join(BuiltinNames(), ", "));
    CLI::Option* models = command->add_option("model", arguments_.models, kinds);
    if (one_model) models->required()->expected(1)->allow_extra_args(false);
    Target& target = arguments_.target;
    command->add_option("--host", arguments_.model.host, "By default, the first that reads the model rightly")
        ->check(CLI::IsMember(
            {std::string(kArmNn.name), std::string(kOnnxRuntime.name), std::string(kLiteRt.name)}));
    command->add_flag("--fp16", target.fp16, "Store float32 tensors as halves");
    command->add_flag("--fast-math", target.fast_math, "Permit less exact arithmetic (FastMathEnabled)");
    command->add_option("--tuning-file", target.tuning_file, "Where tuning results are kept");
    AddInputOptions(command);

    AddList(command, "--on", target.backends, "Backends in order of preference [GpuAcc,CpuRef]")
        ->delimiter(',')
        ->group(kArmNnGroup);
    command->add_option("--preload", target.preload, "A library that registers a backend when it is loaded")
        ->group(kArmNnGroup);
    command
        ->add_flag("--infer-shapes", arguments_.model.infer_shapes,
                   "Work out shapes that a .tflite file leaves open")
        ->group(kArmNnGroup);
    return command;
  }

  void AddInputOptions(CLI::App* command) {
    command->option_defaults()->group("Inputs");
    InputOptions& inputs = arguments_.inputs;
    AddList(command, "-i,--input", inputs.files, "[NAME=]FILE for each input: .npy, a picture or raw bytes");
    AddList(command, "--shape", inputs.shapes, "Extents for free axes: 1x3x480x640, INPUT=1x128 or AXIS=128");
    command->add_option("--batch", inputs.batch, "The extent of a free batch, or of a built-in network's")
        ->check(CLI::Range(1, 256));
    command->add_option("--range", range_, "The input values for black and for white")
        ->expected(2)
        ->allow_extra_args(false);
    AddList(command, "--mean", inputs.scaling.mean, "R,G,B to subtract, after --range [0 255]")
        ->delimiter(',');
    AddList(command, "--std,--deviation", inputs.scaling.deviation, "R,G,B to divide by, after --mean")
        ->delimiter(',');
    command->add_flag("--bgr", inputs.scaling.bgr,
                      "The model's channels, and those of --mean and --std, are B,G,R");
    command->add_option("--seed", inputs.seed, "The seed of the noise that stands in for input files");
    command->option_defaults()->group("Options");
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
    run->add_option("--frame", frame_,
                    "Raw files are a camera's frames: FORMAT:WIDTHxHEIGHT[:stride=BYTES][:bt709][:full]")
        ->needs("--input");
    run->add_option("-o,--output", arguments_.output_folder, "A folder for the outputs, as output_N.npy");
    run->add_option("--top", arguments_.top, "How many of each output's largest values to print [5]");
    run->add_option("--labels", arguments_.labels, "A text file with one class name on each line");
  }

  void AddCheck() {
    CLI::App* check =
        AddModelCommand("check", "Compare a model's outputs with those of its host's CPU", Check);
    AddTolerance(check);
    check->add_option("--steps", arguments_.steps, "The largest error of a quantized tensor, in its steps")
        ->check(CLI::Range(0, 65535));
    AddList(check, "--expected", arguments_.expected,
            "[NAME=]FILE for each output, .npy or raw, in place of the CPU's");
  }

  void AddBench() {
    CLI::App* bench = AddModelCommand("bench", "Time models, beside their host's CPU", Bench, false);
    AddTimingOptions(bench);
    AddTolerance(bench);
    AddList(bench, "--beside", arguments_.peers, "Also time BACKEND, BACKEND@FOLDER or BACKEND@LIBRARY")
        ->group(kArmNnGroup);
    bench->add_flag("!--no-cpu", arguments_.times_cpu, "Do not time the CPU");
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

  CLI::App app_{"Runs, checks, times and explains models on a GPU, through OpenCL.", "clfuse"};
  Arguments arguments_;
  std::string device_;
  std::string frame_;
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
