#include "tools/networks/inception.hpp"

#include <initializer_list>
#include <utility>

namespace clfuse::tools {
namespace {

constexpr SlidingWindow k3x3{3, 3}, k5x5{5, 5}, k1x3{1, 3}, k3x1{3, 1}, k1x7{1, 7}, k7x1{7, 1};
constexpr SlidingWindow kUnpadded{.height = 3, .is_padded = false};
constexpr SlidingWindow kHalving{.height = 3, .stride = 2, .is_padded = false};

struct Step {
  unsigned channels = 1;
  SlidingWindow window{};
};

// Convolutions in turn, each with a rectifier.
Features Branch(NetworkBuilder& net, Features x, std::initializer_list<Step> steps) {
  for (const Step& step : steps)
    x = net.Activate(net.Convolution(x, step.channels, step.window), NetworkBuilder::Activation::kRelu);
  return x;
}

Features PooledBranch(NetworkBuilder& net, const Features& x, unsigned channels) {
  return Branch(net, net.AveragePool(x, k3x3), {{channels}});
}

Features Fork(NetworkBuilder& net, const Features& x) {
  return net.Concat({Branch(net, x, {{384, k1x3}}), Branch(net, x, {{384, k3x1}})});
}

}  // namespace

Features InceptionV3(NetworkBuilder& net, Features x) {
  x = net.MaxPool(Branch(net, std::move(x), {{32, kHalving}, {32, kUnpadded}, {64, k3x3}}), kHalving);
  x = net.MaxPool(Branch(net, x, {{80}, {192, kUnpadded}}), kHalving);

  for (const unsigned pooled : {32, 64, 64}) {
    x = net.Concat({Branch(net, x, {{64}}), Branch(net, x, {{48}, {64, k5x5}}),
                    Branch(net, x, {{64}, {96, k3x3}, {96, k3x3}}), PooledBranch(net, x, pooled)});
  }
  x = net.Concat({Branch(net, x, {{384, kHalving}}), Branch(net, x, {{64}, {96, k3x3}, {96, kHalving}}),
                  net.MaxPool(x, kHalving)});

  for (const unsigned inner : {128, 160, 160, 192}) {
    x = net.Concat({Branch(net, x, {{192}}), Branch(net, x, {{inner}, {inner, k1x7}, {192, k7x1}}),
                    Branch(net, x, {{inner}, {inner, k7x1}, {inner, k1x7}, {inner, k7x1}, {192, k1x7}}),
                    PooledBranch(net, x, 192)});
  }
  x = net.Concat({Branch(net, x, {{192}, {320, kHalving}}),
                  Branch(net, x, {{192}, {192, k1x7}, {192, k7x1}, {192, kHalving}}),
                  net.MaxPool(x, kHalving)});

  for (int block = 0; block < 2; ++block) {
    x = net.Concat({Branch(net, x, {{320}}), Fork(net, Branch(net, x, {{384}})),
                    Fork(net, Branch(net, x, {{448}, {384, k3x3}})), PooledBranch(net, x, 192)});
  }
  return net.GlobalMean(x);
}

}  // namespace clfuse::tools
