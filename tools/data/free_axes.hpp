#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/data/tensor.hpp"

namespace clfuse::tools {

// An input as the model declares it. Along a free axis, its shape has the extent that the file suggests,
// or 1.
struct DeclaredInput {
  Tensor tensor;
  // The model's name for each free axis, or "". Axes of one name have one extent.
  std::map<size_t, std::string> free_axes{};
  // Of a built-in network, which is made for the batch that was asked for.
  bool has_chosen_batch = false;
};

// "Float32 [?, 3, height, 224]".
std::string Describe(const DeclaredInput& input);

// Settles the extents of a model's free axes. The first to name an extent has its way.
class FreeAxes {
 public:
  // Each of `shapes` is SHAPE, for all inputs that it fits, INPUT=SHAPE or AXIS=EXTENT.
  FreeAxes(std::vector<DeclaredInput> inputs, const std::vector<std::string>& shapes,
           std::optional<unsigned> batch);

  // Has no effect on an axis that is fixed or settled.
  void Offer(size_t input, size_t axis, size_t extent);
  // Offers all of a shape, which may lack the leading axis.
  void Offer(size_t input, const Shape& shape);

  // The inputs, without data. A batch that is still free is 1, and any other such axis draws a warning.
  std::vector<Tensor> Finish() &&;

 private:
  bool Fits(size_t input, const Shape& shape) const;
  void Choose(const std::string& text);
  void ChooseBatch(unsigned batch);

  // An axis leaves `free_axes` when it is settled.
  std::vector<DeclaredInput> inputs_;
};

}  // namespace clfuse::tools
