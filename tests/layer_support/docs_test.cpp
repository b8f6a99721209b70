#include <doctest/doctest.h>

#include <array>
#include <map>

#include "docs/layers.md.hpp"
#include "tests/layer_support/cases.hpp"

namespace clfuse::test {
namespace {

constexpr std::array kColumns = {kF32, kF16, kU8, kS8, kSym8, kS16, kS32, kS64, kBool, kBF16};
constexpr std::string_view kTableHead =
    "| Layer | F32 | F16 | U8 | S8 | SymS8 | S16 | I32 | I64 | Bool | BF16 |\n"
    "|---|---|---|---|---|---|---|---|---|---|---|\n";

// Offers every case of the tables to the plugin at every type.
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
  std::map<std::string, std::string> rows;
  for (const auto& pair : accepted) {
    std::string& row = rows[armnn::GetLayerTypeAsCString(pair.first)] = "";
    for (const armnn::DataType type : kColumns) row += accepted.contains({pair.first, type}) ? " x |" : " |";
  }
  std::string text(kTableHead);
  for (const auto& [layer, row] : rows) text += "| " + layer + " |" + row + "\n";
  return text;
}

}  // namespace

TEST_SUITE("support") {
  TEST_CASE("docs/layers.md lists the layers and types that the plugin accepts") {
    const std::string table = TableOfAcceptedTypes();
    const bool listed = docs::kLayers.find(table + "\n") != std::string_view::npos;
    CHECK_MESSAGE(listed, "the table should read:\n", table);
  }
}

}  // namespace clfuse::test
