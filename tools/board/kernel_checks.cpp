// Small graphs that reach every skeleton, each run with every kind of schedule that the compiler offers.
#include <set>

#include "compiler/compile.hpp"
#include "compiler/schedule/schedule_text.hpp"
#include "ops/conversion.hpp"
#include "ops/convolution.hpp"
#include "ops/elementwise.hpp"
#include "ops/indexing.hpp"
#include "ops/lstm.hpp"
#include "ops/matrix.hpp"
#include "ops/normalization.hpp"
#include "ops/pooling.hpp"
#include "ops/reduction.hpp"
#include "tools/board/item.hpp"
#include "tuning/trial_data.hpp"

namespace clfuse::board {
namespace {

using ops::Builder;
using ops::Element;
using ops::Type;
using ops::Value;

Value SeededConstant(Builder& builder, const ir::Shape& shape, const Type& type) {
  const ir::DataType storage = type.Storage();
  const auto bytes = std::make_shared<std::vector<std::byte>>(BytesOf(storage, ir::ElementCount(shape)));
  FillSeeded(*bytes, storage, 100 + builder.Graph().Tensors().size());
  return builder.Constant(shape, type, {bytes, bytes->data()});
}

// The sizes below fill no tile or vector exactly.

void Map(Builder& builder, const Type& type) {
  const Value wave = Unary(builder, ops::UnaryOp::kSin, builder.Input({37, 52}, type), type);
  const Value sum = Binary(builder, ops::BinaryOp::kAdd, wave, builder.Input({52}, type), type);
  builder.Output(Activate(builder, {ops::Activation::Function::kSwish, 1}, sum, type));
}

void Windows(Builder& builder, const Type& type) {
  const ops::Window window(2, {.size = 3, .pad_before = 1, .pad_after = 1});
  const Value x = builder.Input({1, 19, 21, 24}, type);
  builder.Output(Convolve(builder, x, SeededConstant(builder, {24, 3, 3, 1}, type), {},
                          {.window = window, .groups = 24}, type));
  builder.Output(Pool(builder, ops::PoolOp::kMax, x, {.window = window}, type));
}

void Rows(Builder& builder, const Type& type) {
  builder.Output(Softmax(builder, builder.Input({5, 1001}, type), {1}, {}, type));
  builder.Output(Normalize(builder, builder.Input({33, 384}, type), {1}, {.epsilon = 1e-5F}, type).value);
  builder.Output(Reduce(builder, ops::ReduceOp::kSum, builder.Input({2, 1024}, type), {1},
                        ops::ReducedAxes::kDrop, type));
}

void Scatter(Builder& builder, const Type& type) {
  const Value x = builder.Input({100, 12}, type);
  const Value indices = builder.Input({70, 12}, Element::kS32);
  builder.Output(
      ScatterElements(builder, x, indices, builder.Input({70, 12}, type), 0, {.reducer = ir::Reducer::kSum}));
  builder.Output(GatherElements(builder, x, indices, 0));
}

void Scan(Builder& builder, const Type& type) {
  ops::LstmCell cell;
  for (size_t gate = 0; gate <= ops::LstmCell::kInput; ++gate) {
    cell.gates.push_back({SeededConstant(builder, {20, 9}, type), SeededConstant(builder, {20, 20}, type),
                          SeededConstant(builder, {20}, type)});
  }
  const Value state = builder.Input({2, 20}, type);
  builder.Output(Lstm(builder, cell, builder.Input({2, 5, 9}, type), {state, state}).output);
  builder.Output(CumSum(builder, builder.Input({3, 700}, type), 1, {}, type));
}

// Bytes are summed exactly, and so decoded to floats.
Type ResultOf(const Type& operands) { return operands.IsQuantized() ? Element::kF32 : operands; }

void Convolution(Builder& builder, const Type& type) {
  const ops::Window window(2, {.size = 3, .pad_before = 1, .pad_after = 1});
  const Value x = builder.Input({1, 13, 11, 32}, type);
  builder.Output(Convolve(builder, x, SeededConstant(builder, {40, 3, 3, 32}, type), {}, {.window = window},
                          ResultOf(type)));
}

void Product(Builder& builder, const Type& type) {
  const Value x = builder.Input({261, 64}, type);
  builder.Output(MatMul(builder, x, builder.Input({64, 136}, type), {}, ResultOf(type)));
}

void Attention(Builder& builder, const Type& type) {
  const Value queries = builder.Input({1, 2, 70, 32}, type);
  const Value keys = builder.Input({1, 2, 83, 32}, type);
  const Value scores = MatMul(builder, queries, keys, {.transpose_b = true}, type);
  const Value weights = Softmax(builder, scores, {3}, {}, type);
  builder.Output(MatMul(builder, weights, builder.Input(keys.Extents(), type), {}, type));
}

// The skeleton, with its operand path and instruction, and whether it splits K.
std::string KindOf(const Candidate& candidate) {
  const std::string text = Describe(candidate);
  const bool splits = TileOf(candidate) != nullptr && TileOf(candidate)->split_k > 1;
  return text.substr(0, text.find(' ')) + (splits ? " split-K" : "") +
         (text.ends_with("staged=1") ? " staged" : "");
}

// Takes the first candidate of one kind wherever there is any, and notes what other kinds there are.
class KindChooser : public ScheduleChooser {
 public:
  explicit KindChooser(std::string wanted) : wanted_(std::move(wanted)) {}

  size_t Choose(const ScheduleChoice& choice) override {
    std::optional<size_t> pick;
    for (size_t i = 0; i < choice.candidates.size(); ++i) {
      const std::string kind = KindOf(choice.candidates[i]);
      offered_.insert(kind);
      if (!pick && kind == wanted_) pick = i;
    }
    return pick.value_or(0);
  }

  const std::set<std::string>& Offered() const { return offered_; }

 private:
  std::string wanted_;
  std::set<std::string> offered_;
};

// The compiler's own plan, and one for each kind of schedule that this does not stand for.
std::map<std::string, Plan> PlansOfEachKind(const ir::Graph& graph, DeviceProfile profile, bool fast_math) {
  std::map<std::string, Plan> plans;
  std::set<std::vector<std::string>> programs;
  const auto add = [&](const std::string& kind) {
    KindChooser chooser(kind);
    Plan plan = Compile(graph, profile, {.fast_math = fast_math, .chooser = &chooser});
    std::vector<std::string> kernels;
    for (const Kernel& kernel : plan.kernels) kernels.push_back(kernel.name);
    if (!plans.contains(kind) && programs.insert(kernels).second) plans.emplace(kind, std::move(plan));
    return chooser.Offered();
  };
  std::set<std::string> kinds = add("default");
  for (const std::string& kind : kinds) add(kind);
  // With one compute unit, these small problems get the schedules of large ones.
  profile.compute_units = 1;
  for (const std::string& kind : add("large")) {
    if (!kinds.contains(kind)) add(kind);
  }
  return plans;
}

Findings CheckEachKind(const Subject& subject, const ir::Graph& graph, bool fast_math) {
  const TensorBytes inputs = SeededInputs(graph);
  const TensorBytes expected = InterpretOnce(graph, inputs);
  Findings findings;
  for (const auto& entry : PlansOfEachKind(graph, subject.profile, fast_math)) {
    const Plan& plan = entry.second;
    findings.push_back(Attempt(entry.first, [&] {
      Finding finding = Judge(graph, RunOnce(subject.device, plan, inputs), expected, fast_math);
      for (const Launch& launch : plan.run)
        finding.detail += (finding.detail.empty() ? "" : "; ") + launch.schedule;
      return finding;
    }));
  }
  return findings;
}

struct Arithmetic {
  std::string name;
  Type type;
  bool fast_math = false;
};

}  // namespace

std::vector<Item> KernelChecks() {
  const Arithmetic exact{"float32", Element::kF32};
  const Arithmetic fast{"float32-fast", Element::kF32, true};
  const Arithmetic half{"half", Element::kF16};
  const Arithmetic fast_half{"half-fast", Element::kF16, true};
  const Arithmetic bytes{"int8", ops::QuantizedType(Element::kS8, 0x1p-6F, 3)};

  std::vector<Item> items;
  const auto add = [&](std::string_view name, void (*build)(Builder&, const Type&),
                       const std::vector<Arithmetic>& kinds) {
    for (const Arithmetic& arithmetic : kinds) {
      items.push_back({fmt::format("check/{}/{}", name, arithmetic.name), [=](const Subject& subject) {
                         ir::Graph graph;
                         Builder builder(graph);
                         build(builder, arithmetic.type);
                         return CheckEachKind(subject, graph, arithmetic.fast_math);
                       }});
    }
  };
  add("map", Map, {exact, half, bytes});
  add("windows", Windows, {exact, fast_half, bytes});
  add("rows", Rows, {exact, fast_half});
  add("scatter", Scatter, {exact});
  add("scan", Scan, {exact});
  add("convolution", Convolution, {exact, fast, fast_half, bytes});
  add("product", Product, {exact, half, fast_half, bytes});
  add("attention", Attention, {exact, fast_half});
  return items;
}

}  // namespace clfuse::board
