#include "compiler/ir/interpreter.hpp"

#include <algorithm>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/scalar.hpp"
#include "support/error.hpp"

namespace clfuse::ir {
namespace {

using Point = std::vector<int64_t>;

// Calls `visit` with each point of `extents`, in row-major order, written into `point` from axis `first` on.
template <typename Visitor>
void ForEachPoint(const Shape& extents, Point& point, size_t first, const Visitor& visit) {
  point.resize(first);
  point.resize(first + extents.size());
  for (int64_t left = ElementCount(extents); left > 0; --left) {
    visit();
    for (size_t axis = extents.size(); axis-- > 0;) {
      if (++point[first + axis] < extents[axis]) break;
      point[first + axis] = 0;
    }
  }
}

// The element nearest to `index(axis)`.
template <typename Indexer>
int64_t PositionIn(const Shape& shape, const Indexer& index) {
  int64_t position = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + std::clamp<int64_t>(index(axis), 0, shape[axis] - 1);
  }
  return position;
}

template <typename T>
T Combine(Reducer reducer, T total, T term) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  if (reducer == Reducer::kSum)
    return static_cast<T>(static_cast<Wrapping>(total) + static_cast<Wrapping>(term));
  if (reducer == Reducer::kProduct)
    return static_cast<T>(static_cast<Wrapping>(total) * static_cast<Wrapping>(term));
  return reducer == Reducer::kMin ? std::min(total, term) : std::max(total, term);
}

}  // namespace

// Expressions as a list of their distinct nodes, operands first.
class Interpreter::Tape {
 public:
  Tape(const Interpreter& interpreter, const std::vector<Expr>& roots) {
    ExprMap<size_t> slots;
    Visit(roots, [&](const Expr& expr) {
      slots.emplace(expr->digest, steps_.size());
      Step& step = steps_.emplace_back(Step{expr});
      for (const Expr& operand : expr->operands) step.operands.push_back(slots.at(operand->digest));
      if (expr->op != Op::kLoad) return;
      step.source = &interpreter.NodeOf(TensorOf(expr));
      step.elements = interpreter.ElementsOf(TensorOf(expr));
    });
    for (const Expr& root : roots) roots_.push_back(slots.at(root->digest));
  }

  void Run(const Point& variables) {
    for (Step& step : steps_) {
      if (step.expr->op == Op::kVariable) {
        step.value = {variables.at(static_cast<size_t>(step.expr->number))};
      } else if (step.source != nullptr) {
        step.position = PositionIn(step.source->shape,
                                   [&](size_t axis) { return steps_[step.operands[axis]].value.integer; });
        step.value = ReadElement(step.elements, step.source->type, step.position);
      } else {
        operands_.clear();
        for (const size_t slot : step.operands) operands_.push_back(steps_[slot].value);
        step.value = Compute(*step.expr, operands_);
      }
    }
  }

  Scalar Value(size_t root) const { return steps_[roots_[root]].value; }
  // The element that a root which is a load has read.
  int64_t Position(size_t root) const { return steps_[roots_[root]].position; }

 private:
  struct Step {
    Expr expr;
    std::vector<size_t> operands{};
    Scalar value{};
    // Of a load.
    const TensorNode* source = nullptr;
    const std::byte* elements = nullptr;
    int64_t position = 0;
  };

  std::vector<Step> steps_;
  std::vector<size_t> roots_;
  std::vector<Scalar> operands_;
};

void Interpreter::SetInput(int input, std::span<const std::byte> elements) {
  const int tensor = graph_.Inputs().at(static_cast<size_t>(input));
  const size_t bytes = BytesOf(NodeOf(tensor).type, ElementCount(NodeOf(tensor).shape));
  if (elements.size() != bytes) Fail("input {} has {} bytes, not {}", input, elements.size(), bytes);
  computed_[tensor].assign(elements.begin(), elements.end());
}

bool Interpreter::IsKnown(int tensor) const {
  return computed_.contains(tensor) || std::holds_alternative<Constant>(NodeOf(tensor).definition) ||
         ElementCount(NodeOf(tensor).shape) == 0;
}

const std::byte* Interpreter::ElementsOf(int tensor) const {
  const auto* constant = std::get_if<Constant>(&NodeOf(tensor).definition);
  if (constant == nullptr) return computed_.at(tensor).data();
  if (!constant->data) Fail("tensor {} is a constant without data", tensor);
  return static_cast<const std::byte*>(constant->data.get());
}

std::vector<int> Interpreter::GroupOf(int tensor) const {
  const int scan = NodeOf(tensor).scan;
  if (scan < 0) return {tensor};
  std::vector<int> group;
  for (int id = scan; id < std::ssize(graph_.Tensors()) && NodeOf(id).scan == scan; ++id) {
    if (!IsKnown(id)) group.push_back(id);
  }
  return group;
}

std::span<const std::byte> Interpreter::Evaluate(int tensor) {
  // No recursion, since a graph may be deeper than the stack.
  for (std::vector<int> pending{tensor}; !pending.empty();) {
    if (IsKnown(pending.back())) {
      pending.pop_back();
      continue;
    }
    const std::vector<int> group = GroupOf(pending.back());
    const size_t waiting = pending.size();
    for (const int member : group) {
      for (const int source : graph_.SourcesOf(member)) {
        if (source < group.front() && !IsKnown(source)) pending.push_back(source);
      }
    }
    if (pending.size() == waiting) ComputeGroup(group);
  }
  const size_t bytes = BytesOf(NodeOf(tensor).type, ElementCount(NodeOf(tensor).shape));
  return {bytes == 0 ? nullptr : ElementsOf(tensor), bytes};
}

void Interpreter::ComputeGroup(const std::vector<int>& group) {
  const int tensor = group.front();
  const TensorNode& node = NodeOf(tensor);
  if (std::holds_alternative<Input>(node.definition)) Fail("tensor {} is an input that is not set", tensor);
  for (const int id : group) computed_[id].resize(BytesOf(NodeOf(id).type, ElementCount(NodeOf(id).shape)));

  if (node.scan >= 0) {
    for (int64_t step = 0; step < node.shape[1]; ++step) {
      for (const int id : group) ComputePoints(id, step);
    }
  } else if (const auto* concat = std::get_if<Concat>(&node.definition)) {
    for (const Concat::Part& part : concat->parts) Place(part.tensor, part.origin, tensor);
  } else if (const auto* scatter = std::get_if<Scatter>(&node.definition)) {
    Place(scatter->base, Shape(node.shape.size()), tensor);
    ApplyUpdates(*scatter, tensor);
  } else {
    ComputePoints(tensor, std::nullopt);
  }
}

void Interpreter::ComputePoints(int tensor, std::optional<int64_t> step) {
  const TensorNode& node = NodeOf(tensor);
  const auto* reduction = std::get_if<Reduction>(&node.definition);
  const auto* product = std::get_if<Contraction>(&node.definition);
  const Reducer reducer = reduction != nullptr ? reduction->reducer : Reducer::kSum;
  const Scalar identity = Compute(*IdentityOf(reducer, ValueTypeOf(node.type)), {});
  Tape tape(*this, ExpressionsOf(node.definition));

  const auto value_at = [&](Point& point) {
    if (reduction == nullptr && product == nullptr) {
      tape.Run(point);
      return tape.Value(0);
    }
    int64_t integer = identity.integer;
    double real = identity.real;
    ForEachPoint(product != nullptr ? product->extents : reduction->extents, point, node.shape.size(), [&] {
      tape.Run(point);
      const Scalar factor = product != nullptr ? tape.Value(1) : Scalar{1, 1};
      integer = Combine(reducer, integer, Combine(Reducer::kProduct, tape.Value(0).integer, factor.integer));
      real = Combine(reducer, real, double{tape.Value(0).real} * factor.real);
    });
    return Scalar{integer, static_cast<float>(real)};
  };

  Shape extents = node.shape;
  if (step) extents[1] = 1;
  std::byte* const elements = computed_.at(tensor).data();
  Point counter;
  Point point;
  ForEachPoint(extents, counter, 0, [&] {
    point = counter;
    if (step) point[1] = *step;
    WriteElement(elements, node.type, PositionIn(node.shape, [&](size_t axis) { return point[axis]; }),
                 value_at(point));
  });
}

void Interpreter::Place(int source, const Shape& origin, int tensor) {
  const std::byte* const from = ElementsOf(source);
  std::byte* const to = computed_.at(tensor).data();
  int64_t next = 0;
  Point point;
  ForEachPoint(NodeOf(source).shape, point, 0, [&] {
    const int64_t position =
        PositionIn(NodeOf(tensor).shape, [&](size_t axis) { return origin[axis] + point[axis]; });
    WriteElement(to, NodeOf(tensor).type, position, ReadElement(from, NodeOf(source).type, next++));
  });
}

void Interpreter::ApplyUpdates(const Scatter& scatter, int tensor) {
  Tape tape(*this, {scatter.target, scatter.value, scatter.guard});
  Shape extents = scatter.extents;
  extents.insert(extents.end(), scatter.serial_extents.begin(), scatter.serial_extents.end());
  Point point;
  ForEachPoint(extents, point, 0, [&] {
    tape.Run(point);
    if (tape.Value(2).integer != 0)
      WriteElement(computed_.at(tensor).data(), NodeOf(tensor).type, tape.Position(0), tape.Value(1));
  });
}

}  // namespace clfuse::ir
