#include "hosts/litert/group.hpp"

#include <algorithm>

#include "compiler/ir/interpreter.hpp"

namespace clfuse::litert {
namespace {

// Enough for any shape arithmetic.
constexpr int64_t kMostKnownElements = 256;

}  // namespace

Group::Group(std::shared_ptr<const Subgraph> subgraph, const Claims& claims, const std::vector<int>& nodes,
             const std::vector<int>& outputs)
    : subgraph_(std::move(subgraph)) {
  const std::set<int> replaced(nodes.begin(), nodes.end());
  std::set<int> inputs;
  for (size_t place = subgraph_->operators.size(); place-- > 0;) {
    const Operator& op = subgraph_->operators[place];
    if (!replaced.contains(op.index) && !operators_.contains(place)) continue;
    operators_.insert(place);
    for (const int tensor : op.outputs) inputs.erase(tensor);
    for (const int tensor : op.inputs) {
      if (tensor == abi::kAbsentTensor || subgraph_->tensors.at(tensor).IsConstant()) continue;
      inputs.insert(tensor);
      if (claims.folded.contains(tensor)) operators_.insert(claims.folded.at(tensor));
    }
  }
  inputs_.assign(inputs.begin(), inputs.end());
  for (const int tensor : outputs) {
    const bool is_read =
        !claims.folded.contains(tensor) || std::ranges::count(subgraph_->outputs, tensor) > 0;
    (is_read ? outputs_ : unread_outputs_).push_back(tensor);
  }
}

// For each input, the key has a byte that tells whether it is known, and then its elements.
InputSignature Group::Signature(std::vector<ir::Shape> shapes, const KnownTensors& known) const {
  InputSignature signature = {std::move(shapes), {}};
  for (const int tensor : inputs_) {
    const auto found = known.find(tensor);
    signature.key.push_back(static_cast<char>(found != known.end()));
    if (found != known.end())
      signature.key.append(reinterpret_cast<const char*>(found->second.data()), found->second.size());
  }
  return signature;
}

KnownTensors Group::KnownInputs(const InputSignature& signature) const {
  KnownTensors known;
  auto key = std::as_bytes(std::span(signature.key));
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const bool is_known = key.front() != std::byte{0};
    key = key.subspan(1);
    if (!is_known) continue;
    const ir::DataType storage = ops::Type(subgraph_->tensors.at(inputs_[i]).element).PackedStorage();
    const auto elements = key.first(ir::BytesOf(storage, ir::ElementCount(signature.shapes[i])));
    known[inputs_[i]].assign(elements.begin(), elements.end());
    key = key.subspan(elements.size());
  }
  return known;
}

LoweredPartition Group::Lower(const InputSignature& signature) const {
  const auto shape_of = [&](int tensor) {
    return signature.shapes.at(static_cast<size_t>(std::ranges::find(inputs_, tensor) - inputs_.begin()));
  };
  Lowering lowering(*subgraph_, shape_of, KnownInputs(signature));
  for (const size_t place : operators_) {
    const Operator& op = subgraph_->operators[place];
    try {
      lowering.Lower(op);
    } catch (const Unsupported& error) {
      Fail<Unsupported>("node {} ({}) cannot run with these shapes: {}", op.index, op.name, error.what());
    }
  }

  ops::Builder& builder = lowering.Builder();
  ir::Interpreter interpreter(builder.Graph());
  Bindings bindings;
  const auto download = [&](int tensor) {
    builder.Output(lowering.Read(tensor, "an output"));
    bindings.outputs.push_back(tensor);
  };
  for (const int tensor : unread_outputs_) bindings.shapes[tensor] = {0};
  // Whether the graph's outputs show the shapes of all.
  bool has_plain_outputs = true;
  for (const int tensor : outputs_) {
    const ops::Value value = lowering.Read(tensor, "an output");
    bindings.shapes[tensor] = value.Extents();
    has_plain_outputs = has_plain_outputs && value.Count() > 0 && BitsOf(value.type.element) >= 8;
    if (value.Count() == 0) continue;
    if (value.Count() <= kMostKnownElements && value.stored.type == value.type.PackedStorage() &&
        builder.IsKnown(value)) {
      const auto elements = interpreter.Evaluate(value.stored.id);
      bindings.known[tensor].assign(elements.begin(), elements.end());
    } else {
      download(tensor);
    }
  }
  const size_t downloaded = bindings.outputs.size();
  for (const int tensor : lowering.WrittenVariables()) download(tensor);
  bindings.inputs = lowering.Inputs();
  LoweredPartition lowered = {lowering.TakeGraph(), bindings};
  if (has_plain_outputs && bindings.known.empty()) {
    lowered.notes_for = [bindings, downloaded](const std::vector<ir::Shape>& shapes) {
      Bindings other = bindings;
      for (size_t output = 0; output < downloaded; ++output)
        other.shapes[other.outputs[output]] = shapes[output];
      return other;
    };
  }
  return lowered;
}

std::string Group::Identity() const {
  std::string identity;
  for (const size_t place : operators_) {
    const Operator& op = subgraph_->operators[place];
    identity += op.name;
    for (const int tensor : op.inputs)
      identity += tensor == abi::kAbsentTensor ? "-" : ops::Describe(subgraph_->tensors.at(tensor).shape);
  }
  return identity;
}

}  // namespace clfuse::litert
