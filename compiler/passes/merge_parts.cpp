#include <algorithm>
#include <map>

#include "compiler/passes/cost.hpp"
#include "compiler/passes/fusion.hpp"

namespace clfuse {
namespace {

constexpr size_t kMostParts = 4;
constexpr int64_t kMostMergedElements = 1 << 14;
constexpr size_t kMostPartNodes = 64;

// The value of `whole` at `at`: the part's within its box, and `rest` elsewhere.
std::optional<ir::Expr> PartOr(const Stage& part, const ir::Index& at, const std::optional<ir::Expr>& rest) {
  if (!part.IsMap() || part.stores.size() != 1 || part.scan >= 0 || part.prepares ||
      part.shape.size() != at.size() || NodeCount(part) > kMostPartNodes) {
    return std::nullopt;
  }
  const ir::Index variables = ir::Variables(part.shape);
  ir::Index own;
  ir::Expr inside = ir::BoolLiteral(true);
  for (size_t axis = 0; axis < at.size(); ++axis) {
    const std::optional<int64_t> origin = IntegerValue(part.stores[0].index[axis] - variables[axis]);
    if (!origin) return std::nullopt;
    inside = inside && Within(at[axis] - *origin, part.shape[axis]);
    own.push_back(Clamp(at[axis] - *origin, 0, part.shape[axis] - 1));
  }
  const ir::Expr value = Substitute(part.stores[0].value, own);
  return rest ? Select(inside, value, *rest) : value;
}

}  // namespace

void MergeSmallParts(std::vector<Stage>& stages, const Buffers& buffers, const DeviceProfile& device) {
  if (device.Row().runs_groups_serially) return;
  std::map<int, std::vector<Stage*>> writers;
  for (Stage& stage : stages) {
    for (const Store& store : stage.stores) writers[store.buffer].push_back(&stage);
  }
  for (const auto& [id, parts] : writers) {
    const Buffer& whole = buffers[id];
    const int64_t elements = ir::ElementCount(whole.shape);
    if (parts.size() < 2 || parts.size() > kMostParts || elements > kMostMergedElements ||
        whole.IsBoundary() || !whole.lengths.empty())
      continue;
    Stage merged{.shape = whole.shape};
    const ir::Index at = ir::Variables(whole.shape);
    std::optional<ir::Expr> value;
    int64_t covered = 0;
    for (const Stage* part : parts) {
      value = PartOr(*part, at, value);
      if (!value) break;
      covered += ir::ElementCount(part->shape);
      merged.layers.insert(part->layers.begin(), part->layers.end());
    }
    if (!value || covered != elements) continue;
    merged.stores = {{id, at, *value}};
    for (Stage* part : parts) part->stores.clear();
    *parts.back() = std::move(merged);
  }
}

}  // namespace clfuse
