#include <nlohmann/json.hpp>

#include "tests/session/sample_model.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

// Dense layers that are too large to share a kernel.
ir::Graph DenseLayers(const std::vector<int64_t>& widths) {
  ir::Graph graph;
  ir::Tensor x = graph.AddInput({128, widths.front()}, ir::DataType::kF32);
  for (size_t i = 1; i < widths.size(); ++i) {
    const ir::Tensor weights = graph.AddInput({widths[i], widths[i - 1]}, ir::DataType::kF32);
    x = graph.AddContraction(
        {128, widths[i]}, {widths[i - 1]},
        [&](const ir::Index& at, const ir::Index& k) {
          return x({at[0], k[0]});
        },
        [&](const ir::Index& at, const ir::Index& k) {
          return weights({at[1], k[0]});
        });
  }
  graph.AddOutput(x);
  return graph;
}

TEST_CASE("a network with one layer more than a cached one builds only that layer's kernel") {
  const ScratchFolder folder;
  const Options options{.cache_dir = folder / "cache", .report_file = folder / "report"};
  const auto load = [&](const std::vector<int64_t>& widths) {
    const auto model = std::make_shared<Model>(Device::Open(options), options);
    const Instance instance(model, DenseLayers(widths));
    model->Save();
    const auto report = nlohmann::json::parse(ReadFile(folder / "report"));
    return fmt::format("{} built, {} cached", report["kernels_from_source"].get<int>(),
                       report["kernels_from_cache"].get<int>());
  };
  // The first and last layers stay, since a kernel that touches an input or output differs from one that does
  // not.
  CHECK(load({160, 240, 320, 160}) == "3 built, 0 cached");
  CHECK(load({160, 240, 240, 320, 160}) == "1 built, 3 cached");
  CHECK(load({160, 240, 320, 320, 160}) == "1 built, 3 cached");
}

}  // namespace
}  // namespace clfuse::test
