#include "compiler/capacity/trace.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "compiler/ir/rewrite.hpp"

namespace clfuse {
namespace {

// The tensors that outputs need, with all inputs, in their order.
std::vector<int> NeededTensors(const ir::Graph& graph) {
  std::vector<bool> needed(graph.Tensors().size());
  std::vector<int> pending = graph.Outputs();
  pending.insert(pending.end(), graph.Inputs().begin(), graph.Inputs().end());
  std::vector<int> ids;
  while (!pending.empty()) {
    const int id = pending.back();
    pending.pop_back();
    if (needed[static_cast<size_t>(id)]) continue;
    needed[static_cast<size_t>(id)] = true;
    ids.push_back(id);
    std::ranges::copy(graph.SourcesOf(id), std::back_inserter(pending));
    if (const int scan = graph.Tensors()[static_cast<size_t>(id)].scan; scan >= 0) pending.push_back(scan);
  }
  std::ranges::sort(ids);
  return ids;
}

Trace::Outcome OutcomeOf(const ir::Node& node) {
  const ir::Range a = node.operands[0]->range;
  const ir::Range b = node.operands[1]->range;
  const auto outcome = [](bool first, bool second) {
    return first ? Trace::kFirst : second ? Trace::kSecond : Trace::kOpen;
  };
  switch (node.op) {
    case ir::Op::kLess:
      return outcome(a.max < b.min, a.min >= b.max);
    case ir::Op::kLessEqual:
      return outcome(a.max <= b.min, a.min > b.max);
    case ir::Op::kMin:
      return outcome(a.max <= b.min, a.min >= b.max);
    case ir::Op::kMax:
      return outcome(a.min >= b.max, a.max <= b.min);
    default:
      return outcome(false, a.max < b.min || a.min > b.max);
  }
}

class Tracer {
 public:
  Tracer(const ir::Graph& graph, Trace& trace)
      : graph_(graph), trace_(trace), places_(graph.Tensors().size()) {}

  void Run() {
    const std::vector<int> ids = NeededTensors(graph_);
    for (size_t place = 0; place < ids.size(); ++place)
      places_[static_cast<size_t>(ids[place])] = static_cast<int>(place);
    std::vector<uint64_t> whole;
    for (const int id : ids) {
      AddTensor(graph_.Tensors()[static_cast<size_t>(id)]);
      whole.insert(whole.end(), {trace_.tensors.back().form.high, trace_.tensors.back().form.low});
    }
    for (const int id : graph_.Inputs()) whole.push_back(trace_.inputs.emplace_back(PlaceOf(id)));
    for (const int id : graph_.Outputs()) whole.push_back(trace_.outputs.emplace_back(PlaceOf(id)));
    trace_.form = Hash(whole.data(), whole.size() * sizeof(uint64_t));
  }

 private:
  int PlaceOf(int id) const { return places_[static_cast<size_t>(id)]; }

  template <typename... Parts>
  void AddForm(Parts... parts) {
    (form_.push_back(static_cast<int64_t>(parts)), ...);
  }

  // An axis of one element has no variable, and one of none no work, so those are forms of their own.
  void AddExtents(const ir::Shape& extents) {
    AddForm(extents.size());
    for (const int64_t extent : extents) AddForm(std::min<int64_t>(extent, 2));
    trace_.numbers.insert(trace_.numbers.end(), extents.begin(), extents.end());
  }

  void AddTensor(const ir::TensorNode& node) {
    form_.clear();
    shared_.clear();
    first_node_ = trace_.nodes.size();
    Trace::Tensor tensor{.node = node, .first = trace_.numbers.size()};
    if (node.scan >= 0) tensor.node.scan = PlaceOf(node.scan);
    AddForm(node.type, node.definition.index(), tensor.node.scan, node.innermost.value_or(SIZE_MAX));
    AddExtents(node.shape);
    AddExtents(InnerExtentsOf(node.definition));

    if (const auto* reduction = std::get_if<ir::Reduction>(&node.definition)) AddForm(reduction->reducer);
    if (const auto* product = std::get_if<ir::Contraction>(&node.definition)) AddForm(product->operands);
    if (auto* scatter = std::get_if<ir::Scatter>(&tensor.node.definition)) {
      scatter->base = PlaceOf(scatter->base);
      AddForm(scatter->base, scatter->extents.size());
    }
    if (auto* concat = std::get_if<ir::Concat>(&tensor.node.definition)) {
      for (ir::Concat::Part& part : concat->parts) {
        part.tensor = PlaceOf(part.tensor);
        AddForm(part.tensor);
        trace_.numbers.insert(trace_.numbers.end(), part.origin.begin(), part.origin.end());
      }
    }
    for (const ir::Expr& root : ExpressionsOf(node.definition))
      AddForm(tensor.roots.emplace_back(AddNode(root)) - first_node_);
    tensor.form = Hash(form_.data(), form_.size() * sizeof(int64_t));
    trace_.tensors.push_back(std::move(tensor));
  }

  // Nodes are shared where the lowering shared them. Equal ones may be so by the chance of their numbers.
  size_t AddNode(const ir::Expr& expr) {
    if (const auto found = shared_.find(&*expr); found != shared_.end()) return found->second;
    Trace::Node node{expr->op, expr->type};
    for (const ir::Expr& operand : expr->operands) node.operands.push_back(AddNode(operand));
    if (expr->op == ir::Op::kVariable) node.name = static_cast<int>(expr->number);
    if (expr->op == ir::Op::kLoad) node.name = PlaceOf(TensorOf(expr));
    node.first = trace_.numbers.size();
    AddNumbers(*expr);

    AddForm(node.op, node.type, node.name, node.operands.size());
    for (const size_t operand : node.operands) AddForm(operand - first_node_);
    trace_.nodes.push_back(std::move(node));
    return shared_[&*expr] = trace_.nodes.size() - 1;
  }

  void AddNumbers(const ir::Node& node) {
    std::vector<int64_t>& numbers = trace_.numbers;
    switch (node.op) {
      case ir::Op::kLiteral:
      case ir::Op::kParameter:
        if (node.type == ir::ValueType::kFloat) {
          const std::optional<int32_t> whole = WholeNumber(FloatValue(node));
          numbers.insert(numbers.end(),
                         {static_cast<int32_t>(node.number), whole ? 1 : 0, whole.value_or(0)});
        } else {
          numbers.push_back(node.number);
        }
        break;
      case ir::Op::kSum:
        numbers.push_back(node.number);
        numbers.insert(numbers.end(), node.weights.begin(), node.weights.end());
        break;
      case ir::Op::kFloorDiv:
      case ir::Op::kFloorMod:
        numbers.insert(numbers.end(), {node.number, node.operands[0]->range.min >= 0 ? 1 : 0});
        break;
      case ir::Op::kLoad: {
        const ir::Shape& shape = graph_.Tensors()[static_cast<size_t>(node.number)].shape;
        for (size_t axis = 0; axis < shape.size(); ++axis)
          numbers.push_back(node.operands.at(axis)->range.max < shape[axis] ? 1 : 0);
        break;
      }
      default:
        if (!node.operands.empty() && ComparesInts(node.op, node.operands[0]->type))
          numbers.push_back(OutcomeOf(node));
    }
  }

  const ir::Graph& graph_;
  Trace& trace_;
  std::vector<int> places_;
  // Of the tensor in hand.
  std::vector<int64_t> form_;
  std::unordered_map<const ir::Node*, size_t> shared_;
  size_t first_node_ = 0;
};

}  // namespace

Trace::Trace(const ir::Graph& graph) : layers(graph.Layers()) { Tracer(graph, *this).Run(); }

std::string Trace::LayerOf(size_t tensor) const {
  const int layer = tensors.at(tensor).node.layer;
  return layer < 0 ? "an input" : layers[static_cast<size_t>(layer)];
}

std::optional<std::string> Trace::FirstDifference(const Trace& other) const {
  if (form == other.form) return std::nullopt;
  const auto differs = std::ranges::mismatch(tensors, other.tensors, {}, &Tensor::form, &Tensor::form);
  // Where one has more tensors than the other, the next layer has begun in that.
  const auto layer = [](const Trace& trace, auto tensor) {
    return tensor == trace.tensors.end() || tensor->node.layer < 0 ? INT32_MAX : tensor->node.layer;
  };
  const int first = std::min(layer(*this, differs.in1), layer(other, differs.in2));
  return first < std::ssize(layers) ? layers[static_cast<size_t>(first)] : "an input or output";
}

bool ComparesInts(ir::Op op, ir::ValueType operands) {
  using enum ir::Op;
  return operands == ir::ValueType::kInt &&
         (op == kLess || op == kLessEqual || op == kEqual || op == kMin || op == kMax);
}

std::optional<int32_t> WholeNumber(float number) {
  if (!(std::abs(number) <= 0x1p24F)) return std::nullopt;
  const auto whole = static_cast<int32_t>(number);
  const bool same = std::bit_cast<uint32_t>(static_cast<float>(whole)) == std::bit_cast<uint32_t>(number);
  return same ? std::optional(whole) : std::nullopt;
}

ir::Shape InnerExtentsOf(const ir::Definition& definition) {
  if (const auto* reduction = std::get_if<ir::Reduction>(&definition)) return reduction->extents;
  if (const auto* product = std::get_if<ir::Contraction>(&definition)) return product->extents;
  const auto* scatter = std::get_if<ir::Scatter>(&definition);
  if (scatter == nullptr) return {};
  ir::Shape extents = scatter->extents;
  extents.insert(extents.end(), scatter->serial_extents.begin(), scatter->serial_extents.end());
  return extents;
}

}  // namespace clfuse
