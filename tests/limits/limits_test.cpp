#include <doctest/doctest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/harness/application.hpp"
#include "tests/harness/session.hpp"
#include "tests/limits/large_graphs.hpp"

namespace clfuse::test {
namespace {

// While it lives, the process may take only this much more address space.
class MemoryCap {
 public:
  explicit MemoryCap(size_t mib) {
    size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    REQUIRE(getrlimit(RLIMIT_AS, &before_) == 0);
    const rlimit cap{pages * static_cast<size_t>(sysconf(_SC_PAGESIZE)) + (mib << 20U), before_.rlim_max};
    REQUIRE(setrlimit(RLIMIT_AS, &cap) == 0);
  }
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;
  ~MemoryCap() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

// One layer, with an input that has no data behind it.
Network Declared(const armnn::TensorInfo& input, const std::function<Value(Network&, Value)>& add_layer) {
  Network net;
  net.Output(add_layer(net, net.Input(Data{input, {}})));
  return net;
}

void CheckRefusal(const Network& network, const char* reason) {
  const Application app;
  const MemoryCap cap(128);
  CHECK_THROWS_WITH(app.Optimize(network), doctest::Contains(reason));
}

size_t KernelCount(const Network& network, const std::string& family) {
  Session session(network, {.environment = {{"CLFUSE_DEVICE_FAMILY", family}, {"CLFUSE_POISON", "1"}}});
  CheckOutputs(network, session.Run(), RunOnCpuRef(network));
  return nlohmann::json::parse(session.Report()).at("subgraphs").at(0).at("kernels").size();
}

TEST_CASE("a tensor past the limits is declined with the limit, in little memory") {
  const auto floor = [](Network& net, Value x) { return net.Add(net->AddFloorLayer(), {x}); };
  CheckRefusal(Declared(Info({32769, 32768}, armnn::DataType::Float16), floor),
               "not 1 to 1073741824 elements");
  CheckRefusal(Declared(Info({65536, 65536, 65536, 65536}), floor), "not 1 to 1073741824 elements");
  CheckRefusal(Declared(Info({32768, 32768}), floor), "4294967296 bytes; the limit is 4294967295");
  CheckRefusal(Declared(Info({1, 2, 2, 1}),
                        [](Network& net, Value x) {
                          armnn::ResizeDescriptor resize;
                          resize.m_DataLayout = armnn::DataLayout::NHWC;
                          resize.m_TargetHeight = resize.m_TargetWidth = 1U << 24U;
                          return net.Add(net->AddResizeLayer(resize), {x});
                        }),
               "not 1 to 1073741824 elements");
}

TEST_CASE("a tensor at the limit is accepted in little memory") {
  const Network network = Declared(Info({32768, 32768}, armnn::DataType::Float16), [](Network& net, Value x) {
    return net.Add(net->AddSoftmaxLayer({}), {x});
  });
  const Application app;
  const MemoryCap cap(128);
  CHECK(app.Optimize(network) != nullptr);
}

TEST_CASE("a layer of too many inputs is declined with the limit") {
  CheckRefusal(WideConcat(4097), "4097 inputs and 1 outputs; the limit is 4096 of each");
}

TEST_CASE("a subgraph of too many layers goes to the next backend") {
  const Network network = MovementChain(50002);
  Session session(network, {.backends = {"GpuAcc", "CpuRef"}});
  CHECK(session.Report().find("has 50002 layers, its constants included; the limit is 50000") !=
        std::string::npos);
  CHECK(session.Run().front().bytes == network.Inputs().front().bytes);
}

TEST_CASE("the parts of a wide concatenation share a few kernels") {
  for (const std::string family : {"cpu", "mali"}) CHECK(KernelCount(WideConcat(500), family) <= 4);
}

TEST_CASE("the steps of an unrolled recurrence share a few kernels") {
  CHECK(KernelCount(UnrolledRecurrence(60), "mali") <= 6);
}

TEST_CASE("a long run of layers that move data is one kernel") {
  CHECK(KernelCount(MovementChain(1000), "cpu") == 1);
}

}  // namespace
}  // namespace clfuse::test
