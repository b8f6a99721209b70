#include "tools/data/free_axes.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace clfuse::tools {
namespace {

// Every usual stride divides it, and every encoder takes so many tokens.
constexpr size_t kFreeExtent = 128;

Shape ParseExtents(std::string_view text) {
  std::string extents = ToLower(text);
  std::ranges::replace(extents, ',', 'x');
  Shape shape;
  for (const std::string_view piece : Split(extents, 'x')) {
    const std::optional<size_t> extent = ParseNumber<size_t>(Trim(piece));
    if (!extent) Fail("--shape takes extents such as 1x3x224x224, not '{}'", text);
    shape.push_back(*extent);
  }
  return shape;
}

}  // namespace

std::string Describe(const DeclaredInput& input) {
  if (input.free_axes.empty()) return Describe(input.tensor);
  std::vector<std::string> extents;
  for (const size_t extent : input.tensor.shape) extents.push_back(std::to_string(extent));
  for (const auto& [axis, name] : input.free_axes) extents[axis] = name.empty() ? "?" : name;
  return fmt::format("{} [{}]", input.tensor.type.name, Join(extents, ", "));
}

FreeAxes::FreeAxes(std::vector<DeclaredInput> inputs, const std::vector<std::string>& shapes,
                   std::optional<unsigned> batch)
    : inputs_(std::move(inputs)) {
  for (const std::string& text : shapes) Choose(text);
  if (batch) ChooseBatch(*batch);
}

bool FreeAxes::Fits(size_t input, const Shape& shape) const {
  Shape declared = inputs_[input].tensor.shape;
  if (declared.size() != shape.size()) return false;
  for (const auto& [axis, name] : inputs_[input].free_axes) declared[axis] = shape[axis];
  return declared == shape;
}

void FreeAxes::Choose(const std::string& text) {
  const size_t sign = text.rfind('=');
  const std::string name = sign == std::string::npos ? "" : text.substr(0, sign);
  const Shape shape = ParseExtents(std::string_view(text).substr(sign + 1));
  bool is_used = false;
  std::vector<std::string> declared;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    declared.push_back(fmt::format("'{}' ({})", inputs_[i].tensor.name, Describe(inputs_[i])));
    if ((name.empty() || name == inputs_[i].tensor.name) && Fits(i, shape)) {
      Offer(i, shape);
      is_used = true;
    }
    for (const auto& [axis, axis_name] : std::map(inputs_[i].free_axes)) {
      if (name.empty() || name != axis_name || shape.size() != 1) continue;
      Offer(i, axis, shape.front());
      is_used = true;
    }
  }
  if (!is_used) Fail("--shape {} fits none of the inputs: {}", text, Join(declared, ", "));
}

void FreeAxes::ChooseBatch(unsigned batch) {
  bool is_met = false;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    Offer(i, 0, batch);
    is_met = is_met || inputs_[i].has_chosen_batch ||
             (!inputs_[i].tensor.shape.empty() && inputs_[i].tensor.shape.front() == batch);
  }
  if (!is_met && batch != 1)
    Fail("--batch applies only to built-in networks, and to models that leave an input's first axis free");
}

void FreeAxes::Offer(size_t input, size_t axis, size_t extent) {
  const auto offered = inputs_[input].free_axes.extract(axis);
  if (offered.empty()) return;
  inputs_[input].tensor.shape[axis] = extent;
  if (offered.mapped().empty()) return;
  for (DeclaredInput& other : inputs_) {
    std::erase_if(other.free_axes, [&](const auto& free) {
      if (free.second == offered.mapped()) other.tensor.shape[free.first] = extent;
      return free.second == offered.mapped();
    });
  }
}

void FreeAxes::Offer(size_t input, const Shape& shape) {
  const size_t missing = inputs_[input].tensor.shape.size() - shape.size();
  if (missing > 1) return;
  for (size_t axis = 0; axis < shape.size(); ++axis) Offer(input, missing + axis, shape[axis]);
}

std::vector<Tensor> FreeAxes::Finish() && {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i].tensor.shape.size() > 1) Offer(i, 0, inputs_[i].tensor.shape.front());
  }
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const DeclaredInput declared = inputs_[i];
    for (const auto& [axis, name] : declared.free_axes) {
      if (declared.tensor.shape[axis] <= 1) Offer(i, axis, kFreeExtent);
    }
    tensors.push_back(inputs_[i].tensor);
    if (tensors.back().shape == declared.tensor.shape) continue;
    Warn("input '{}' is {}, and is taken as {}. Choose with --shape", declared.tensor.name,
         Describe(declared), Describe(tensors.back().shape));
  }
  return tensors;
}

}  // namespace clfuse::tools
