#include "hosts/litert/kernel.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "hosts/litert/host.hpp"

namespace clfuse::litert {
namespace {

// What the kernels of one subgraph are made from.
struct Replacement {
  std::shared_ptr<const Subgraph> subgraph;
  const Claims& claims;
  std::shared_ptr<Model> model;
  std::shared_ptr<KnownTensors> known = std::make_shared<KnownTensors>();
};

// The host passes nothing of ours to `init`, which it calls before `replace_nodes` returns.
thread_local const Replacement* replacement_under_way = nullptr;

// One partition as a node of the host, which calls it from one thread at a time.
class Kernel {
 public:
  Kernel(const Replacement& from, const abi::DelegateParams& params)
      : group_(from.subgraph, from.claims, ToVector(params.nodes_to_replace),
               ToVector(params.output_tensors)),
        partition_(from.model, [this](const InputSignature& signature) { return group_.Lower(signature); }),
        known_(from.known) {}

  void Prepare(abi::Context& context) {
    instance_.reset();
    std::vector<ir::Shape> shapes;
    for (const int tensor : group_.Inputs()) shapes.push_back(ShapeOf(context.tensors[tensor]));
    if (!std::exchange(has_prepared_shapes_, true)) PrepareShapes(context, shapes);
    signature_ = group_.Signature(shapes, *known_);
    std::shared_ptr<Instance> instance = partition_.For(signature_);
    const auto& bindings = instance->HostNotes<Bindings>();
    for (const auto& [tensor, shape] : bindings.shapes) {
      Resize(context, tensor, shape);
      known_->erase(tensor);
    }
    known_->insert(bindings.known.begin(), bindings.known.end());
    shapes_ = std::move(shapes);
    instance_ = std::move(instance);
  }

  void Invoke(abi::Context& context) {
    if (!IsPreparedFor(context)) Fail("the host runs a partition with shapes that it was not prepared for");
    if (!instance_->IsExact()) instance_ = partition_.For(signature_);
    const auto& bindings = instance_->HostNotes<Bindings>();
    if (!bindings.outputs.empty())
      instance_->Run(MemoryOf<HostInput>(context, bindings.inputs),
                     MemoryOf<HostOutput>(context, bindings.outputs));
    for (const auto& [index, elements] : bindings.known) {
      const abi::Tensor& tensor = context.tensors[index];
      if (tensor.data == nullptr || tensor.bytes != elements.size()) Fail("tensor {} has no memory", index);
      std::memcpy(tensor.data, elements.data(), elements.size());
    }
  }

 private:
  void PrepareShapes(const abi::Context& context, const std::vector<ir::Shape>& shapes) {
    std::vector<DeclaredInput> inputs;
    for (const int tensor : group_.Inputs()) {
      if (known_->contains(tensor)) return;
      const char* const name = context.tensors[tensor].name;
      inputs.push_back({name != nullptr ? name : "", shapes[inputs.size()]});
    }
    partition_.Prepare(group_.Identity(), inputs, group_.Signature(shapes, {}).key);
  }

  template <typename Memory>
  static std::vector<Memory> MemoryOf(const abi::Context& context, const std::vector<int>& tensors) {
    std::vector<Memory> memory;
    for (const int index : tensors)
      memory.push_back({context.tensors[index].data, context.tensors[index].bytes});
    return memory;
  }

  bool IsPreparedFor(const abi::Context& context) const {
    return instance_ && std::ranges::equal(group_.Inputs(), shapes_, [&](int tensor, const ir::Shape& shape) {
             return std::ranges::equal(ElementsOf(context.tensors[tensor].dims), shape);
           });
  }

  const Group group_;
  Partition partition_;
  // Shape arithmetic that goes on in a later partition. The host prepares them in order.
  const std::shared_ptr<KnownTensors> known_;
  std::vector<ir::Shape> shapes_;
  InputSignature signature_;
  bool has_prepared_shapes_ = false;
  std::shared_ptr<Instance> instance_;
};

void* InitKernel(abi::Context* context, const char* buffer, size_t /*length*/) {
  Kernel* kernel = nullptr;
  Guarded(*context, [&] {
    if (replacement_under_way == nullptr) Fail("the host starts a partition that it was not asked for");
    kernel = new Kernel(*replacement_under_way, *reinterpret_cast<const abi::DelegateParams*>(buffer));
  });
  return kernel;
}

void FreeKernel(abi::Context* /*context*/, void* kernel) { delete static_cast<Kernel*>(kernel); }

template <void (Kernel::*kStep)(abi::Context&)>
abi::Status CallKernel(abi::Context* context, abi::Node* node) {
  if (node->user_data == nullptr) return abi::Status::kError;
  return Guarded(*context, [&] { (static_cast<Kernel*>(node->user_data)->*kStep)(*context); });
}

}  // namespace

void ReplaceNodes(abi::Context& context, abi::Delegate& delegate, const std::vector<int>& nodes,
                  std::shared_ptr<const Subgraph> subgraph, const Claims& claims,
                  std::shared_ptr<Model> model) {
  abi::Registration registration{};
  registration.init = InitKernel;
  registration.free = FreeKernel;
  registration.prepare = CallKernel<&Kernel::Prepare>;
  registration.invoke = CallKernel<&Kernel::Invoke>;
  registration.builtin_code = abi::kDelegateCode;
  registration.custom_name = "clfuse";
  registration.version = 1;

  const OwnedArray array = MakeArray(nodes);
  const Replacement replacement = {std::move(subgraph), claims, std::move(model)};
  replacement_under_way = &replacement;
  const abi::Status status = context.replace_nodes(&context, registration, array.get(), &delegate);
  replacement_under_way = nullptr;
  if (status != abi::Status::kOk) Fail("the host cannot replace its nodes");
}

}  // namespace clfuse::litert
