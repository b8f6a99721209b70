#pragma once

#include <memory>
#include <span>

#include "compiler/ir/types.hpp"
#include "hosts/litert/abi.hpp"

namespace clfuse::litert {

// The dense elements of a sparse constant. Throws Unsupported if its description is damaged.
std::shared_ptr<const void> Densify(const abi::Sparsity& sparsity, const ir::Shape& shape,
                                    size_t element_bytes, std::span<const std::byte> stored);

}  // namespace clfuse::litert
