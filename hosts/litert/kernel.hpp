#pragma once

#include "hosts/litert/group.hpp"

namespace clfuse::litert {

// Has the host replace `nodes` with kernels of ours, one for each partition that it makes of them.
void ReplaceNodes(abi::Context& context, abi::Delegate& delegate, const std::vector<int>& nodes,
                  std::shared_ptr<const Subgraph> subgraph, const Claims& claims,
                  std::shared_ptr<Model> model);

}  // namespace clfuse::litert
