// Activations, and unary, binary, comparing and logical operations.

#include "compiler/ir/power.hpp"
#include "layer_support/layer.hpp"

namespace clfuse::lowering {
namespace {

using armnn::BinaryOperation;

Expr Activate(const armnn::ActivationDescriptor& descriptor, const Expr& x) {
  using Function = armnn::ActivationFunction;
  const float a = descriptor.m_A;
  const float b = descriptor.m_B;
  switch (descriptor.m_Function) {
    case Function::Sigmoid:
      return 1.0F / (1.0F + Exp(-x));
    case Function::TanH:
      return a * Tanh(b * x);
    case Function::Linear:
      return a * x + b;
    case Function::ReLu:
      return Max(0.0F, x);
    case Function::BoundedReLu:
      return Min(a, Max(b, x));
    case Function::SoftReLu:
      // From 20 on the function is x to the last bit, and the exponential would soon overflow.
      return Select(x > 20.0F, x, Log(1.0F + Exp(x)));
    case Function::LeakyReLu:
      return Select(x > 0.0F, x, x * a);
    case Function::Abs:
      return Abs(x);
    case Function::Sqrt:
      return Sqrt(x);
    case Function::Square:
      return x * x;
    case Function::Elu:
      return Select(x >= 0.0F, x, a * (Exp(x) - 1.0F));
    case Function::HardSwish:
      return x * Clamp(x + 3.0F, 0.0F, 6.0F) / 6.0F;
  }
  FailUnknown("activation function", descriptor.m_Function);
}

void LowerActivation(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::ActivationDescriptor>();
  const Operand x = layer.Input();
  const bool bounded = descriptor.m_Function == armnn::ActivationFunction::BoundedReLu;
  const bool clamps = bounded || descriptor.m_Function == armnn::ActivationFunction::ReLu;
  if (!clamps || !x.encoding.IsQuantized() || !x.encoding.Matches(layer.OutputEncoding())) {
    layer.Compute(x.Extents(), [&](const Index& at) { return Activate(descriptor, x(at)); });
    return;
  }
  // Quantization keeps order, so clamping the stored value gives the same result without a division.
  layer.SetOutput(layer.Graph().AddMap(x.Extents(), x.stored.type, [&](const Index& at) {
    const Expr raised = Max(x.stored(at), x.encoding.EncodeConstant(bounded ? descriptor.m_B : 0.0F));
    return bounded ? Min(raised, x.encoding.EncodeConstant(descriptor.m_A)) : raised;
  }));
}

Expr TruthOf(const Operand& x, const Index& at) {
  x.encoding.RequireType(x.encoding.Type() == armnn::DataType::Boolean, "Boolean");
  return x.Exactly(at);
}

Expr ApplyUnary(armnn::UnaryOperation operation, const Operand& x, const Index& at) {
  using Operation = armnn::UnaryOperation;
  switch (operation) {
    case Operation::Abs:
      return x.encoding.IsInteger() ? Max(x.stored(at), 0 - x.stored(at)) : Abs(x(at));
    case Operation::Neg:
      return x.encoding.IsInteger() ? 0 - x.stored(at) : -x(at);
    case Operation::Exp:
      return Exp(x(at));
    case Operation::Sqrt:
      return Sqrt(x(at));
    case Operation::Rsqrt:
      return 1.0F / Sqrt(x(at));
    case Operation::Log:
      return Log(x(at));
    case Operation::Sin:
      return Sin(x(at));
    case Operation::Ceil:
      return x.encoding.IsInteger() ? x.stored(at) : Ceil(x.encoding.IsFloat() ? x.Exactly(at) : x(at));
    case Operation::LogicalNot:
      return !TruthOf(x, at);
  }
  FailUnknown("unary operation", operation);
}

void LowerUnary(Layer& layer) {
  const auto operation = layer.Descriptor<armnn::ElementwiseUnaryDescriptor>().m_Operation;
  const Operand x = layer.Input();
  layer.Compute(x.Extents(), [&](const Index& at) { return ApplyUnary(operation, x, at); });
}

void LowerFloor(Layer& layer) {
  const Operand x = layer.Input();
  layer.Compute(x.Extents(), [&](const Index& at) {
    return x.encoding.IsInteger() ? x.stored(at) : Floor(x.encoding.IsFloat() ? x.Exactly(at) : x(at));
  });
}

// Exact, by repeated squaring, where a float power would be off by a few units in the last place.
Expr IntegerPower(const Expr& base, const Expr& exponent) {
  constexpr int kBits = 6;  // Beyond 63, only the powers of -1, 0 and 1 fit any integer.
  const auto low_bit = [](const Expr& value) { return !Equal(value, ShiftRight(value, 1) * 2); };
  const Expr small = Select(exponent < 0 || exponent > 63, Select(low_bit(exponent), 63, 62), exponent);
  Expr power = 1;
  Expr square = base;
  for (int bit = 0; bit < kBits; ++bit) {
    power = power * Select(low_bit(ShiftRight(small, bit)), square, 1);
    square = square * square;
  }
  return Select(exponent < 0 && (base < -1 || base > 1), 0, power);
}

Expr ApplyBinary(BinaryOperation operation, const Expr& a, const Expr& b) {
  switch (operation) {
    case BinaryOperation::Add:
      return a + b;
    case BinaryOperation::Sub:
      return a - b;
    case BinaryOperation::Mul:
      return a * b;
    case BinaryOperation::Div:
      return a / b;
    case BinaryOperation::Maximum:
      return Max(a, b);
    case BinaryOperation::Minimum:
      return Min(a, b);
    case BinaryOperation::SqDiff:
      return (a - b) * (a - b);
    case BinaryOperation::Power:
      return a->type == ir::ValueType::kFloat ? Pow(a, b) : IntegerPower(a, b);
  }
  FailUnknown("binary operation", operation);
}

// `combine` gets both inputs, each with the index that broadcasting gives it.
template <typename Combine>
void ComputeBroadcast(Layer& layer, const Combine& combine) {
  const Operand a = layer.Input(0);
  const Operand b = layer.Input(1);
  layer.Compute(BroadcastShape(a.Extents(), b.Extents()), [&](const Index& at) {
    return combine(a, BroadcastIndex(at, a.Extents()), b, BroadcastIndex(at, b.Extents()));
  });
}

void LowerArithmetic(Layer& layer, BinaryOperation operation) {
  ComputeBroadcast(layer, [&](const Operand& a, const Index& i, const Operand& b, const Index& j) {
    const bool integers = a.encoding.IsInteger() && b.encoding.IsInteger();
    return integers ? ApplyBinary(operation, a.stored(i), b.stored(j)) : ApplyBinary(operation, a(i), b(j));
  });
}

template <BinaryOperation kOperation>
void LowerFixedBinary(Layer& layer) {
  LowerArithmetic(layer, kOperation);
}

void LowerBinary(Layer& layer) {
  LowerArithmetic(layer, layer.Descriptor<armnn::ElementwiseBinaryDescriptor>().m_Operation);
}

void LowerPrelu(Layer& layer) {
  ComputeBroadcast(layer, [](const Operand& x, const Index& i, const Operand& slope, const Index& j) {
    return Select(x(i) < 0.0F, slope(j) * x(i), x(i));
  });
}

Expr Compare(armnn::ComparisonOperation operation, const Expr& a, const Expr& b) {
  using Operation = armnn::ComparisonOperation;
  switch (operation) {
    case Operation::Equal:
      return Equal(a, b);
    case Operation::NotEqual:
      return !Equal(a, b);
    case Operation::Greater:
      return a > b;
    case Operation::GreaterOrEqual:
      return a >= b;
    case Operation::Less:
      return a < b;
    case Operation::LessOrEqual:
      return a <= b;
  }
  FailUnknown("comparison", operation);
}

void LowerComparison(Layer& layer) {
  const auto operation = layer.Descriptor<armnn::ComparisonDescriptor>().m_Operation;
  const auto number = [](const Expr& value) {
    return value->type == ir::ValueType::kBool ? ToInt(value) : value;
  };
  ComputeBroadcast(layer, [&](const Operand& a, const Index& i, const Operand& b, const Index& j) {
    return Compare(operation, number(a.Exactly(i)), number(b.Exactly(j)));
  });
}

void LowerLogicalBinary(Layer& layer) {
  const auto operation = layer.Descriptor<armnn::LogicalBinaryDescriptor>().m_Operation;
  ComputeBroadcast(layer, [&](const Operand& a, const Index& i, const Operand& b, const Index& j) {
    switch (operation) {
      case armnn::LogicalBinaryOperation::LogicalAnd:
        return TruthOf(a, i) && TruthOf(b, j);
      case armnn::LogicalBinaryOperation::LogicalOr:
        return TruthOf(a, i) || TruthOf(b, j);
    }
    FailUnknown("logical operation", operation);
  });
}

}  // namespace

Rules ElementwiseRules() {
  using Type = armnn::LayerType;
  return {
      {Type::Activation, LowerActivation},
      {Type::Addition, LowerFixedBinary<BinaryOperation::Add>},
      {Type::Comparison, LowerComparison},
      {Type::Division, LowerFixedBinary<BinaryOperation::Div>},
      {Type::ElementwiseBinary, LowerBinary},
      {Type::ElementwiseUnary, LowerUnary},
      {Type::Floor, LowerFloor},
      {Type::LogicalBinary, LowerLogicalBinary},
      {Type::Maximum, LowerFixedBinary<BinaryOperation::Maximum>},
      {Type::Minimum, LowerFixedBinary<BinaryOperation::Minimum>},
      {Type::Multiplication, LowerFixedBinary<BinaryOperation::Mul>},
      {Type::Prelu, LowerPrelu},
      {Type::Subtraction, LowerFixedBinary<BinaryOperation::Sub>},
  };
}

}  // namespace clfuse::lowering
