#include "compiler/ir/tracing.hpp"

#include <utility>

namespace clfuse::ir {
namespace {

thread_local Tracing* innermost_tracing = nullptr;

}  // namespace

Tracing::Tracing() : outer_(std::exchange(innermost_tracing, this)) {}
Tracing::~Tracing() { innermost_tracing = outer_; }

bool Tracing::IsOn() { return innermost_tracing != nullptr; }

void Tracing::NoteRead(int tensor) {
  if (IsOn()) innermost_tracing->read_.push_back(tensor);
}

}  // namespace clfuse::ir
