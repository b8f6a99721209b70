#include "compiler/ir/verifier.hpp"

#include "compiler/ir/printer.hpp"
#include "compiler/ir/rewrite.hpp"
#include "support/error.hpp"

namespace clfuse::ir {
namespace {

class TensorVerifier {
 public:
  TensorVerifier(const Graph& graph, int id) : graph_(graph), id_(id), tensor_(At(id)) {}

  void Run() const {
    if (const auto* concat = std::get_if<Concat>(&tensor_.definition)) VerifyParts(*concat);
    if (const auto* constant = std::get_if<Constant>(&tensor_.definition)) {
      Expect(constant->data != nullptr || ElementCount(tensor_.shape) == 0, "has no data");
    } else if (tensor_.scan >= 0) {
      const Shape& first = At(tensor_.scan).shape;
      Expect(tensor_.shape.size() >= 2 && tensor_.shape[0] == first[0] && tensor_.shape[1] == first[1],
             "lacks its scan's batch and step axes");
    }
    for (const Expr& load : LoadsOf(ExpressionsOf(tensor_.definition))) VerifyLoad(load);
  }

 private:
  const TensorNode& At(int id) const { return graph_.Tensors().at(static_cast<size_t>(id)); }

  void Expect(bool holds, std::string_view fault) const {
    if (!holds) Fail("invalid graph: this tensor {}: {}", fault, Print(graph_, id_));
  }

  void VerifyLoad(const Expr& load) const {
    const TensorNode& source = At(TensorOf(load));
    Expect(load->operands.size() == source.shape.size(), "reads with the wrong rank");
    if (tensor_.scan < 0 || source.scan != tensor_.scan ||
        std::holds_alternative<Constant>(source.definition)) {
      const bool updates_itself =
          TensorOf(load) == id_ && std::holds_alternative<Scatter>(tensor_.definition);
      Expect(TensorOf(load) < id_ || updates_itself, "reads a later tensor");
      return;
    }
    const Index at = Variables(tensor_.shape);
    const Expr step = TensorOf(load) < id_ ? at[1] : at[1] - 1;
    Expect(Same(load->operands[0], at[0]) && Same(load->operands[1], step), "reads another batch or step");
  }

  void VerifyParts(const Concat& concat) const {
    Expect(tensor_.scan < 0, "is a concatenation within a scan");
    int64_t covered = 0;
    for (const auto& [id, origin] : concat.parts) {
      const TensorNode& part = At(id);
      const size_t rank = tensor_.shape.size();
      Expect(
          id < id_ && HeldAs(part.type) == tensor_.type && part.shape.size() == rank && origin.size() == rank,
          "has a part of another type or rank");
      for (size_t axis = 0; axis < rank; ++axis) {
        Expect(origin[axis] >= 0 && origin[axis] + part.shape[axis] <= tensor_.shape[axis],
               "has a part outside");
      }
      covered += ElementCount(part.shape);
    }
    Expect(covered == ElementCount(tensor_.shape), "is not covered by its parts");
  }

  const Graph& graph_;
  int id_;
  const TensorNode& tensor_;
};

}  // namespace

void Verify(const Graph& graph) {
  for (size_t id = 0; id < graph.Tensors().size(); ++id) TensorVerifier(graph, static_cast<int>(id)).Run();
}

}  // namespace clfuse::ir
