#pragma once

#include <cstdlib>
#include <exception>
#include <memory>
#include <vector>

#include "compiler/ir/types.hpp"
#include "hosts/litert/abi.hpp"

// Calls of the host that throw where it fails, and the way back for our own failures.
namespace clfuse::litert {

struct FreeDeleter {
  void operator()(void* memory) const { std::free(memory); }
};
using OwnedArray = std::unique_ptr<abi::IntArray, FreeDeleter>;

OwnedArray MakeArray(const std::vector<int>& elements);
std::vector<int> ToVector(const abi::IntArray* array);
ir::Shape ShapeOf(const abi::Tensor& tensor);

// The nodes in the order in which they run.
std::vector<int> ExecutionPlan(abi::Context& context);
// The subgraph's outputs that a node computes, ascending.
std::vector<int> ComputedOutputs(abi::Context& context);
void Resize(abi::Context& context, int tensor, const ir::Shape& shape);

void ReportFailure(abi::Context& context, const char* message) noexcept;

// No exception may reach the host.
template <typename Work>
abi::Status Guarded(abi::Context& context, const Work& work) noexcept {
  try {
    work();
    return abi::Status::kOk;
  } catch (const std::exception& error) {
    ReportFailure(context, error.what());
  } catch (...) {
    ReportFailure(context, "an unknown exception");
  }
  return abi::Status::kError;
}

}  // namespace clfuse::litert
