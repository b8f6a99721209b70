#include "compiler/capacity/generalize.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/ir/linear.hpp"
#include "support/error.hpp"

namespace clfuse {
namespace {

// Each run uploads all sizes.
constexpr size_t kMostSlots = 1 << 16;
// The input of sizes comes first, so the tensor at place i of a trace has the number i + 1.
constexpr int kSizesTensor = 0;

int NumberOfPlace(int place) { return place + 1; }

ir::Expr SizeAt(const ir::Expr& slot) { return Load(kSizesTensor, ir::DataType::kS32, {slot}); }

ir::Shape CapacityOf(const ir::Index& lengths) {
  ir::Shape shape;
  for (const ir::Expr& length : lengths) shape.push_back(length->range.max);
  return shape;
}

bool AreLiterals(const ir::Index& numbers) {
  return std::ranges::all_of(numbers, [](const ir::Expr& number) { return number->op == ir::Op::kLiteral; });
}

// Every number of a trace that shapes the result is taken through Fixed or Int, which put it in the pattern.
class Generalizer {
 public:
  explicit Generalizer(std::span<const Trace* const> samples)
      : samples_(samples), model_(*samples[0]), built_(model_.nodes.size()) {}

  GeneralGraph Run() {
    pattern_.form = model_.form;
    // A scan reads tensors that come later, so all lengths are known first.
    for (const Trace::Tensor& tensor : model_.tensors)
      lengths_.push_back(Ints(tensor.first, tensor.node.shape.size()));
    std::vector<ir::TensorNode> tensors(1);
    for (; place_ < model_.tensors.size(); ++place_) {
      try {
        tensors.push_back(BuildTensor());
      } catch (const Unsupported& error) {
        Fail<Unsupported>("{}: {}", model_.LayerOf(place_), error.what());
      }
    }
    pattern_.slots = std::max<size_t>(pattern_.slots, 1);
    tensors[kSizesTensor] = {{static_cast<int64_t>(pattern_.slots)}, ir::DataType::kS32, ir::Input{}};

    std::vector<int> inputs;
    std::vector<int> outputs;
    std::ranges::transform(model_.inputs, std::back_inserter(inputs), NumberOfPlace);
    std::ranges::transform(model_.outputs, std::back_inserter(outputs), NumberOfPlace);
    return {ir::Graph::WithSizes(std::move(tensors), std::move(inputs), kSizesTensor, std::move(outputs),
                                 model_.layers),
            std::move(pattern_)};
  }

 private:
  std::vector<int64_t> ValuesAt(size_t place) const {
    std::vector<int64_t> values;
    for (const Trace* sample : samples_) values.push_back(sample->numbers[place]);
    return values;
  }

  // Whether the number is `value` in all samples. If so it must be in every match.
  bool Fixed(size_t place, int64_t value) {
    const auto differs = [&](const Trace* sample) { return sample->numbers[place] != value; };
    if (std::ranges::any_of(samples_, differs)) return false;
    pattern_.numbers.push_back({place, {value, value}});
    return true;
  }

  // A literal or a size. The clamp gives the compiler its range, and keeps any run inside its buffers.
  ir::Expr Int(size_t place) {
    if (Fixed(place, model_.numbers[place])) return model_.numbers[place];
    const std::vector<int64_t> values = ValuesAt(place);
    const auto [least, most] = std::ranges::minmax(values);
    const auto [slot, is_new] = slots_.try_emplace(values, pattern_.slots);
    if (is_new) ++pattern_.slots;
    pattern_.numbers.push_back({place, {least, most}, slot->second});
    return Clamp(SizeAt(slot->second), least, most);
  }

  ir::Index Ints(size_t first, size_t count) {
    ir::Index numbers;
    for (size_t i = 0; i < count; ++i) numbers.push_back(Int(first + i));
    return numbers;
  }

  ir::Expr Leaf(const Trace::Node& node) {
    const int64_t value = model_.numbers[node.first];
    const bool is_float = node.type == ir::ValueType::kFloat;
    if (Fixed(node.first, value)) {
      const bool has_range = node.op == ir::Op::kLiteral && node.type == ir::ValueType::kInt;
      return ir::Expr(ir::Node{.op = node.op,
                               .type = node.type,
                               .number = is_float ? static_cast<uint32_t>(value) : value,
                               .range = has_range ? ir::Range{value, value} : ir::Range{}});
    }
    if (!is_float) return Convert(Int(node.first), node.type);
    return Fixed(node.first + 1, 1) ? ToFloat(Int(node.first + 2)) : FloatFromBits(Int(node.first));
  }

  ir::Expr Quotient(const Trace::Node& node) {
    const ir::Expr dividend = Build(node.operands[0]);
    const ir::Expr divisor = Int(node.first);
    const bool rest = node.op == ir::Op::kFloorMod;
    if (const std::optional<int64_t> known = IntegerValue(divisor))
      return rest ? FloorMod(dividend, *known) : FloorDiv(dividend, *known);
    ir::Expr quotient = dividend / divisor;
    if (!Fixed(node.first + 1, 1)) {
      quotient = Select(quotient * divisor > dividend, quotient - 1, quotient);
    } else if (!rest) {
      return Clamp(quotient, 0, dividend->range.max / divisor->range.min);
    }
    return rest ? Clamp(dividend - quotient * divisor, 0, divisor->range.max - 1) : quotient;
  }

  ir::Expr Read(const Trace::Node& node) {
    const auto source = static_cast<size_t>(node.name);
    ir::Index index;
    for (size_t axis = 0; axis < node.operands.size(); ++axis) {
      ir::Expr& position = index.emplace_back(Build(node.operands[axis]));
      const ir::Expr& length = lengths_[source][axis];
      // A scatter's guard keeps its target inside.
      if (source == place_ || IntegerValue(length) || Fixed(node.first + axis, 1)) continue;
      position = Min(position, length - 1);
    }
    return Load(NumberOfPlace(node.name), model_.tensors[source].node.type, std::move(index));
  }

  ir::Expr Operation(const Trace::Node& node) {
    if (ComparesInts(node.op, model_.nodes[node.operands[0]].type)) {
      for (const Trace::Outcome outcome : {Trace::kFirst, Trace::kSecond}) {
        if (!Fixed(node.first, outcome)) continue;
        if (node.type == ir::ValueType::kBool) return ir::BoolLiteral(outcome == Trace::kFirst);
        return Build(node.operands[outcome == Trace::kFirst ? 0 : 1]);
      }
    }
    ir::Index operands;
    for (const size_t operand : node.operands) operands.push_back(Build(operand));
    return Apply(node.op, node.type, std::move(operands));
  }

  ir::Expr BuildNew(const Trace::Node& node) {
    switch (node.op) {
      case ir::Op::kLiteral:
      case ir::Op::kParameter:
        return Leaf(node);
      case ir::Op::kVariable:
        return variables_.at(static_cast<size_t>(node.name));
      case ir::Op::kLoad:
        return Read(node);
      case ir::Op::kSum: {
        ir::Linear sum = ir::Linear::Of(Int(node.first));
        for (size_t i = 0; i < node.operands.size(); ++i)
          sum.Add(1, Build(node.operands[i]) * Int(node.first + 1 + i));
        return sum.Build();
      }
      case ir::Op::kFloorDiv:
      case ir::Op::kFloorMod:
        return Quotient(node);
      default:
        return Operation(node);
    }
  }

  ir::Expr Build(size_t node) {
    std::optional<ir::Expr>& built = built_[node];
    if (!built) built = BuildNew(model_.nodes[node]);
    return *built;
  }

  ir::Definition BuildConstant(const ir::TensorNode& tensor) {
    const Trace::Tensor& first = model_.tensors[place_];
    const auto all = [&](const auto& holds) {
      return std::ranges::all_of(samples_,
                                 [&](const Trace* sample) { return holds(sample->tensors[place_]); });
    };
    if (tensor.lengths.empty()) {
      // The samples are all alive, so one address means memory that the model keeps.
      if (all([&](const Trace::Tensor& other) { return DataOf(other) == DataOf(first); })) {
        pattern_.constants.push_back({place_, DataOf(first)});
        return tensor.definition;
      }
      const Digest contents = ContentsOf(first);
      if (all([&](const Trace::Tensor& other) { return ContentsOf(other) == contents; })) {
        pattern_.constants.push_back({place_, nullptr, contents});
        return tensor.definition;
      }
    }
    return BuildTable(tensor);
  }

  ir::Map BuildTable(const ir::TensorNode& tensor) {
    const auto count = static_cast<size_t>(ir::ElementCount(tensor.shape));
    Require(pattern_.slots + count <= kMostSlots && !IsPacked(tensor.type),
            "a table of {} elements depends on the shapes", count);
    Pattern::Table table{place_, tensor.shape};
    const auto holds = [&](const Trace* sample) { return table.Read(*sample).has_value(); };
    table.holds_bits = !std::ranges::all_of(samples_, holds);
    std::vector<Sizes> values;
    for (const Trace* sample : samples_) {
      std::optional<Sizes> words = table.Read(*sample);
      if (!words) Fail<Unsupported>("a table that depends on the shapes has a number past 32 bits");
      values.push_back(std::move(*words));
    }
    const auto [slot, is_new] = tables_.try_emplace(std::move(values), pattern_.slots);
    if (is_new) pattern_.slots += count;
    table.first_slot = slot->second;
    pattern_.tables.push_back(table);
    const ir::Expr word = SizeAt(Flatten(variables_, tensor.shape) + table.first_slot);
    return {RoundTo(table.holds_bits ? FloatFromBits(word) : word, tensor.type)};
  }

  // Parts that move with the lengths cannot be stored in place, so a map picks among them.
  ir::Definition BuildConcat(const ir::TensorNode& tensor, ir::Concat concat) {
    const size_t rank = tensor.shape.size();
    std::vector<ir::Index> origins;
    bool in_place = true;
    int64_t covered = 0;
    for (const ir::Concat::Part& part : concat.parts) {
      origins.push_back(Ints(model_.tensors[place_].first + rank * (origins.size() + 1), rank));
      in_place = in_place && AreLiterals(origins.back());
      covered += ir::ElementCount(CapacityOf(lengths_[static_cast<size_t>(part.tensor)]));
    }
    if (in_place && covered == ir::ElementCount(tensor.shape)) {
      for (ir::Concat::Part& part : concat.parts) part.tensor = NumberOfPlace(part.tensor);
      return concat;
    }

    std::optional<ir::Expr> value;
    for (size_t i = concat.parts.size(); i-- > 0;) {
      const auto source = static_cast<size_t>(concat.parts[i].tensor);
      ir::Index at = variables_;
      ir::Expr inside = ir::BoolLiteral(true);
      for (size_t axis = 0; axis < rank; ++axis) {
        at[axis] = at[axis] - origins[i][axis];
        if (!Same(lengths_[source][axis], lengths_[place_][axis]))
          inside = inside && 0 <= at[axis] && at[axis] < lengths_[source][axis];
      }
      const ir::Tensor part{NumberOfPlace(concat.parts[i].tensor), CapacityOf(lengths_[source]),
                            model_.tensors[source].node.type};
      value = value ? Select(inside, part(at), *value) : part(at);
    }
    return ir::Map{value.value_or(Convert(0, ValueTypeOf(tensor.type)))};
  }

  ir::TensorNode BuildTensor() {
    const Trace::Tensor& traced = model_.tensors[place_];
    ir::TensorNode tensor = traced.node;
    tensor.shape = CapacityOf(lengths_[place_]);
    if (!AreLiterals(lengths_[place_])) tensor.lengths = lengths_[place_];
    if (tensor.scan >= 0) tensor.scan = NumberOfPlace(tensor.scan);

    const ir::Index inner =
        Ints(traced.first + tensor.shape.size(), InnerExtentsOf(tensor.definition).size());
    const ir::Shape extents = CapacityOf(inner);
    auto* const scatter = std::get_if<ir::Scatter>(&tensor.definition);
    variables_ = ir::Variables(scatter != nullptr ? ir::Shape() : tensor.shape);
    const ir::Index taps = ir::Variables(extents, static_cast<int>(variables_.size()));
    variables_.insert(variables_.end(), taps.begin(), taps.end());
    ir::Expr present = ir::BoolLiteral(true);
    for (size_t axis = 0; axis < taps.size(); ++axis) present = present && taps[axis] < inner[axis];

    const auto root = [&](size_t i) { return Build(traced.roots[i]); };
    const auto term = [&](size_t i, ir::Reducer reducer) {
      return Select(present, root(i), IdentityOf(reducer, root(i)->type));
    };
    if (auto* map = std::get_if<ir::Map>(&tensor.definition)) {
      map->value = root(0);
    } else if (auto* reduction = std::get_if<ir::Reduction>(&tensor.definition)) {
      *reduction = {reduction->reducer, extents, term(0, reduction->reducer)};
    } else if (auto* product = std::get_if<ir::Contraction>(&tensor.definition)) {
      // Both, since zero times NaN is NaN.
      *product = {extents, term(0, ir::Reducer::kSum), term(1, ir::Reducer::kSum), product->operands};
    } else if (scatter != nullptr) {
      const auto serial = extents.begin() + std::ssize(scatter->extents);
      *scatter = {NumberOfPlace(scatter->base),
                  {extents.begin(), serial},
                  {serial, extents.end()},
                  root(0),
                  root(1),
                  root(2) && present};
    } else if (const auto* concat = std::get_if<ir::Concat>(&tensor.definition)) {
      tensor.definition = BuildConcat(tensor, *concat);
    } else if (std::holds_alternative<ir::Constant>(tensor.definition) &&
               ir::ElementCount(tensor.shape) > 0) {
      tensor.definition = BuildConstant(tensor);
    }
    return tensor;
  }

  std::span<const Trace* const> samples_;
  // Any of them, for its form.
  const Trace& model_;
  Pattern pattern_;
  // By their values in the samples.
  std::map<std::vector<int64_t>, size_t> slots_;
  std::map<std::vector<Sizes>, size_t> tables_;
  std::vector<ir::Index> lengths_;
  std::vector<std::optional<ir::Expr>> built_;
  // The tensor in hand, and its variables.
  size_t place_ = 0;
  ir::Index variables_;
};

}  // namespace

GeneralGraph Generalize(std::span<const Trace* const> samples) {
  for (const Trace* sample : samples) {
    if (sample->form != samples[0]->form) Fail("the samples of a class have different forms");
  }
  return Generalizer(samples).Run();
}

}  // namespace clfuse
