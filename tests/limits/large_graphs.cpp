#include "tests/limits/large_graphs.hpp"

namespace clfuse::test {

using armnn::ActivationFunction;
using armnn::BinaryOperation;

Network ResidualBlocks(unsigned layers) {
  Network net;
  Value x = net.Input(Info({1, 16, 16, 16}));
  for (unsigned block = 0; block < layers / 4; ++block) {
    const Value inner = net.Activation(net.Convolution(x, 16), ActivationFunction::BoundedReLu, 0.1F);
    x = net.Binary(BinaryOperation::Add, x, net.Convolution(inner, 16, 1));
  }
  net.Output(x);
  return net;
}

Network ElementwiseChain(unsigned layers) {
  Network net;
  const Value input = net.Input(Info({1024}));
  Value x = input;
  for (unsigned layer = 0; layer < layers; ++layer) {
    const auto kind = net.Random()() % 3;
    x = kind == 0   ? net.Binary(BinaryOperation::Add, x, input)
        : kind == 1 ? net.Activation(x, ActivationFunction::Linear, -0.5F, 0.25F)
                    : net.Activation(x, ActivationFunction::LeakyReLu, 0.5F);
  }
  net.Output(x);
  return net;
}

Network MovementChain(unsigned layers) {
  Network net;
  Value x = net.Input(Info({1024}));
  for (unsigned pair = 0; pair < layers / 2; ++pair) {
    x = net.Add(net->AddPadLayer(armnn::PadDescriptor({{1, 2}})), {x});
    x = net.Add(net->AddSliceLayer({{1}, {1024}}), {x});
  }
  net.Output(x);
  return net;
}

Network WideConcat(unsigned inputs) {
  Network net;
  std::vector<Value> parts;
  while (parts.size() < inputs) parts.push_back(net.Input(Info({1, 4, 4, 3})));
  const std::vector shapes(inputs, parts[0].Info().GetShape());
  const auto views = armnn::CreateDescriptorForConcatenation(shapes.begin(), shapes.end(), 3);
  net.Output(net.Add(net->AddConcatLayer(views), parts), {}, kExact);
  return net;
}

Network UnrolledRecurrence(unsigned steps) {
  constexpr unsigned kWidth = 64;
  Network net;
  const armnn::TensorInfo row = Info({1, kWidth});
  armnn::ViewsDescriptor views(steps, 2);
  for (unsigned step = 0; step < steps; ++step) {
    views.SetViewOriginCoord(step, 0, step);
    views.SetViewSize(step, 0, 1);
    views.SetViewSize(step, 1, kWidth);
  }
  const Value sequence = net.Input(Info({steps, kWidth}));
  const Value weights = net.Constant(Info({kWidth, kWidth}), Interval{-0.1, 0.1});
  std::vector<Value> states;
  Value state = net.Input(row);
  for (const Value x : net.Connect(net->AddSplitterLayer(views), {sequence}, std::vector(steps, row))) {
    const Value mixed = net.Add(net->AddFullyConnectedLayer({}), {state, weights});
    state = net.Activation(net.Binary(BinaryOperation::Add, mixed, x), ActivationFunction::TanH, 1, 1);
    states.push_back(state);
  }
  net.Output(net.Add(net->AddStackLayer({0, steps, row.GetShape()}), states));
  return net;
}

}  // namespace clfuse::test
