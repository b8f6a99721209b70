// Arm NN copies some inputs and outputs, and there takes the pointer to a dma-buf's descriptor for the data.
#include <deque>
#include <functional>

#include "tests/harness/session.hpp"
#include "tests/memory/fixture.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

Application::Setup WithFallback(Source inputs, Source outputs) {
  return {.inputs = inputs, .outputs = outputs, .backends = {"GpuAcc", "CpuRef"}};
}

Value Relu(Network& network, Value x) { return network.Activation(x, armnn::ActivationFunction::ReLu); }

// Runs the network with its tensors in such memory, and compares with CpuRef.
void CheckRuns(const Network& network, Source input_source, Source output_source) {
  const std::vector<Data> expected = RunOnCpuRef(network);
  Application app(WithFallback(input_source, output_source));
  app.Load(network);
  std::deque<Pages> pages;
  Application::Pointers inputs, outputs;
  for (const Data& output : expected)
    outputs.push_back(pages.emplace_back(output_source, output.bytes.size()).Handle());
  for (const Data& input : network.Inputs())
    inputs.push_back(pages.emplace_back(input_source, input).Handle());
  app.Run(inputs, outputs);
  for (size_t i = 0; i < expected.size(); ++i)
    CHECK(Mismatch(pages[i].Read(expected[i].info), expected[i]) == "");
}

TEST_CASE("without a device, dma-bufs fail the load with the cause, and host memory runs on CpuRef") {
  const ScopedVariables selector(std::map<std::string, std::string>{{"CLFUSE_DEVICE", "no such device"}});
  const CapturedLog log;
  Network network;
  const Value x = network.Input(Info({64}));
  network.Output(x);
  network.Output(Relu(network, x));
  const Contains cause("GpuAcc has no device");
  CHECK_THROWS_WITH(Application(WithFallback(Source::DmaBuf, Source::Undefined)).Load(network), cause);
  CHECK_THROWS_WITH(Application(WithFallback(Source::Malloc, Source::DmaBuf)).Load(network), cause);
  CHECK(doctest::String(log.Text().c_str()) == Contains("Pass no dma-buf"));
  CheckRuns(network, Source::Malloc, Source::Malloc);

  Application app(WithFallback(Source::Undefined, Source::Undefined));
  app.Load(TwoConvolutions());
  Pages input(Source::DmaBuf, 4096), output(Source::DmaBuf, 4096);
  CHECK_FALSE(app.PreImport({input.Handle()}, {output.Handle()}, Source::DmaBuf));
  CHECK_THROWS(app.RunPreImported());
}

TEST_CASE("a tensor that Arm NN would copy fails the load as a dma-buf, and the others still work as such") {
  const struct {
    std::function<void(Network&, Value)> build;
    // Why each side cannot be a dma-buf, or null if it can.
    const char* inputs;
    const char* outputs;
  } cases[] = {
      {[](Network& n, Value x) { n.Output(Relu(n, n.OnCpuRef(x))); }, "another backend reads input 0",
       nullptr},
      {[](Network& n, Value x) { n.Output(n.OnCpuRef(Relu(n, x))); }, nullptr, "output 0"},
      {[](Network& n, Value x) { n.Output(n.OnCpuRef(x)); }, "no layer runs", "no layer runs"},
      {[](Network& n, Value x) { n.Output(Relu(n, x)), n.Output(n.OnCpuRef(x)); }, "input 0", "output 1"},
      {[](Network& n, Value x) { n.Output(Relu(n, x)), n.Output(x); }, nullptr, "output 1"},
      {[](Network& n, Value x) { x = Relu(n, x), n.Output(x), n.Output(x); }, nullptr, "output 0"},
      {[](Network& n, Value x) { x = Relu(n, x), n.Output(Relu(n, n.OnCpuRef(x))), n.Output(x); }, nullptr,
       "output 1"},
      {[](Network& n, Value x) { n.Output(Relu(n, x)), n.Output(n.OnCpuRef(n.Input(x.Info()))); },
       "separate part", "separate part"},
      {[](Network& n, Value x) {
         x = Relu(n, x), n.Output(x), n.Output(n.Binary(armnn::BinaryOperation::Add, x, x));
       },
       nullptr, nullptr},
  };
  for (const auto& test : cases) {
    INFO("case ", &test - cases);
    Network network;
    test.build(network, network.Input(Info({64})));
    if (test.inputs != nullptr) {
      CHECK_THROWS_WITH(Application(WithFallback(Source::DmaBuf, Source::Malloc)).Load(network),
                        Contains(test.inputs));
    }
    if (test.outputs != nullptr) {
      CHECK_THROWS_WITH(Application(WithFallback(Source::Malloc, Source::DmaBuf)).Load(network),
                        Contains(test.outputs));
    }
    CheckRuns(network, test.inputs != nullptr ? Source::Malloc : Source::DmaBuf,
              test.outputs != nullptr ? Source::Malloc : Source::DmaBuf);
  }
}

TEST_CASE("the optimizer's debug layers, which run on CpuRef, fail a load with dma-bufs") {
  Network network;
  network.Output(Relu(network, network.Input(Info({64}))));
  Application app(WithFallback(Source::DmaBuf, Source::Undefined));
  armnn::OptimizerOptionsOpaque options;
  options.SetImportEnabled(true);
  options.SetDebugEnabled(true);
  CHECK_THROWS_WITH(app.Load(armnn::Optimize(*network, {"GpuAcc", "CpuRef"}, app->GetDeviceSpec(), options)),
                    Contains("descriptor as data"));
}

}  // namespace
}  // namespace clfuse::test
