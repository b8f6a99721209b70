#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <map>

#include "docs/armnn.md.hpp"
#include "support/text.hpp"
#include "tests/layer_support/cases.hpp"

namespace clfuse::test {
namespace {

constexpr std::array kColumns = {kF32, kF16, kU8, kS8, kSym8, kS16, kS32, kS64, kBool, kBF16};

// Offers every case of the tables to the plugin at every type. The largest set of layers is "the others".
std::string TableOfAcceptedTypes() {
  const Optimizer optimizer;
  std::set<std::pair<armnn::LayerType, armnn::DataType>> accepted;
  for (const Case& entry : AllCases()) {
    for (const armnn::DataType type : kColumns) {
      Network net;
      Trial trial = {net, type, entry.name};
      entry.build(trial);
      if (optimizer.Accepts(net, "GpuAcc")) accepted.merge(trial.layers);
    }
  }
  std::map<std::string, std::set<std::string>> layers_by_types;
  for (const auto& pair : accepted) {
    std::vector<std::string> taken, refused;
    for (const armnn::DataType type : kColumns)
      (accepted.contains({pair.first, type}) ? taken : refused).emplace_back(armnn::GetDataTypeName(type));
    const std::string all = refused.empty() ? "All" : "All but " + Join(refused, ", ");
    layers_by_types[taken.size() < refused.size() ? Join(taken, ", ") : all].insert(
        armnn::GetLayerTypeAsCString(pair.first));
  }
  std::ranges::max_element(layers_by_types, {}, [](const auto& row) { return row.second.size(); })->second = {
      "The others"};
  std::string text = "|Types|Layers|\n|---|---|\n";
  for (const auto& [types, layers] : layers_by_types)
    text += "|" + types + "|" + Join({layers.begin(), layers.end()}, ", ") + "|\n";
  return text;
}

}  // namespace

TEST_SUITE("support") {
  TEST_CASE("docs/armnn.md lists the layers and types that the plugin accepts") {
    const std::string table = TableOfAcceptedTypes();
    const bool listed = docs::kArmnn.find(table + "\n") != std::string_view::npos;
    CHECK_MESSAGE(listed, "the table should read:\n", table);
  }
}

}  // namespace clfuse::test
