// What the commands need of a host.
#pragma once

#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "tools/data/free_axes.hpp"
#include "tools/data/tensor.hpp"
#include "tools/hosts/target.hpp"

namespace clfuse::tools {

struct Host {
  // For --host, and for people.
  std::string_view name;
  std::string_view title;
  std::string_view cpu;
  // How many steps its CPU may be from a right result of one quantized layer, of 8 bits and of 16.
  int steps = 1;
  int wide_steps = 1;
  // About the most that its CPU does, where that is so little that timing it can take minutes.
  double cpu_flops_per_second = std::numeric_limits<double>::infinity();
  // Whether a load may leave some compiling to the first run.
  bool compiles_late = true;
};

inline constexpr Host kArmNn{"armnn", "Arm NN", "CpuRef", 1, 1, 1e8, false};
inline constexpr Host kOnnxRuntime{"onnxruntime", "ONNX Runtime", "ONNX Runtime's CPU"};
// Its kernels compute in fixed point, and look some functions up in tables.
inline constexpr Host kLiteRt{"litert", "LiteRT", "LiteRT's CPU", 2, 8};

// An output of the layer at that place in Outline::layers.
struct InnerTensor {
  size_t layer = 0;
  size_t slot = 0;

  auto operator<=>(const InnerTensor&) const = default;
};

struct ModelLayer {
  struct Result {
    // Whether it is rounded to the steps of a scale, or chooses such a scale.
    bool is_quantized = false;
    bool is_output = false;
  };

  // As clfuse's report has it.
  std::string name;
  std::string type;
  std::vector<InnerTensor> reads{};
  std::vector<Result> results{};
};

// A model as the user gave it, before the host optimizes it.
struct Outline {
  std::vector<DeclaredInput> inputs;
  // Those that an output needs and that depend on an input, producers first.
  std::vector<ModelLayer> layers;
  bool computes_in_halves = false;
  // Where the host reads the file as something else than it says.
  std::vector<std::string> misreadings;
};

// A change to a model, to look inside it.
struct Taps {
  // Become outputs, after the model's own.
  std::vector<InnerTensor> exposed;
  // If not empty: for each of those, what its readers get in its place.
  std::vector<Tensor> fed{};
};

// A loaded model, with its inputs.
class Runner {
 public:
  // Unloads the model, which adds the kernels' times to the report.
  virtual ~Runner() = default;

  virtual double LoadMilliseconds() const = 0;
  // Returns the milliseconds from host memory to host memory.
  virtual double Run() = 0;
  // Of the last run.
  virtual std::vector<Tensor> Outputs() = 0;
};

// A model in one host. Only one Runner may live at a time.
class Model {
 public:
  Model(std::string name, const Host& host) : name_(std::move(name)), host_(host) {}
  virtual ~Model() = default;

  const std::string& name() const { return name_; }
  const Host& host() const { return host_; }
  const Outline& outline() const { return outline_; }

  virtual bool RunsOnClfuse(const Target& target) const = 0;
  // What runs the model, if it is not clfuse.
  virtual std::string NameOfOther(const Target& target) const = 0;
  virtual std::unique_ptr<Runner> Load(std::vector<Tensor> inputs, const Target& target,
                                       const Taps& taps) = 0;

 protected:
  Outline outline_;

 private:
  std::string name_;
  const Host& host_;
};

}  // namespace clfuse::tools
