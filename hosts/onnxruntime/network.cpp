#include "hosts/onnxruntime/network.hpp"

#include <algorithm>

namespace clfuse::ort {

bool TensorSpec::HasFixedShape() const {
  return shape && std::ranges::all_of(*shape, [](int64_t extent) { return extent >= 0; });
}

size_t TensorSpec::Bytes(const Shape& extents) const {
  return ir::BytesOf(ops::Type(element.value()).PackedStorage(), ir::ElementCount(extents));
}

}  // namespace clfuse::ort
