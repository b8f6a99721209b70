#include "hosts/litert/host.hpp"

#include <algorithm>
#include <new>

#include "support/error.hpp"
#include "support/log.hpp"

namespace clfuse::litert {

OwnedArray MakeArray(const std::vector<int>& elements) {
  auto* words = static_cast<int32_t*>(std::malloc((1 + elements.size()) * sizeof(int32_t)));
  if (words == nullptr) throw std::bad_alloc();
  words[0] = static_cast<int32_t>(elements.size());
  std::ranges::copy(elements, words + 1);
  return OwnedArray(reinterpret_cast<abi::IntArray*>(words));
}

std::vector<int> ToVector(const abi::IntArray* array) {
  const auto elements = ElementsOf(array);
  return {elements.begin(), elements.end()};
}

ir::Shape ShapeOf(const abi::Tensor& tensor) {
  const auto extents = ElementsOf(tensor.dims);
  return {extents.begin(), extents.end()};
}

std::vector<int> ExecutionPlan(abi::Context& context) {
  abi::IntArray* plan = nullptr;
  if (context.get_execution_plan(&context, &plan) != abi::Status::kOk) Fail("the host has no execution plan");
  return ToVector(plan);
}

// A context does not list them, but they are the outputs of a partition that has every node.
std::vector<int> ComputedOutputs(abi::Context& context) {
  abi::DelegateParams* partitions = nullptr;
  int32_t count = 0;
  const OwnedArray all = MakeArray(ExecutionPlan(context));
  if (context.preview_partitions(&context, all.get(), &partitions, &count) != abi::Status::kOk)
    Fail("the host cannot partition the subgraph");
  return count == 0 ? std::vector<int>() : ToVector(partitions[count - 1].output_tensors);
}

void Resize(abi::Context& context, int tensor, const ir::Shape& shape) {
  OwnedArray dims = MakeArray({shape.begin(), shape.end()});
  if (context.resize_tensor(&context, &context.tensors[tensor], dims.release()) != abi::Status::kOk)
    Fail("the host cannot resize tensor {}", tensor);
}

// It is logged too, since a host that is applying XNNPACK answers a failure by dropping all delegates.
void ReportFailure(abi::Context& context, const char* message) noexcept try {
  context.report_error(&context, "clfuse: %s. ", message);
  LogLine(LogLevel::kError, message);
} catch (...) {  // NOLINT(bugprone-empty-catch): the host has the message.
}

}  // namespace clfuse::litert
