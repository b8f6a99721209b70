#pragma once

#include <string>

#include "ops/type.hpp"
#include "support/error.hpp"

namespace clfuse::ops {

// A tensor with the meaning of its elements: what operators take and give.
struct Value {
  const Shape& Extents() const { return stored.shape; }
  size_t Rank() const { return stored.shape.size(); }
  int64_t Count() const { return ir::ElementCount(stored.shape); }

  // The real number, as a float. Throws Unsupported for a boolean.
  Expr operator()(const Index& at) const;
  // The same, but that plain integers and booleans keep their type and so stay exact.
  Expr Exactly(const Index& at) const;
  // The real number at a row-major position.
  Expr Flat(const Expr& position) const { return (*this)(ir::Unflatten(position, stored.shape)); }
  // The element at `from`, as `target` stores it at `to`.
  Expr Transcode(const Index& from, const Type& target, const Index& to) const;

  // The same stored elements with another meaning. Throws Unsupported if `other` stores another element.
  Value As(Type other) const;
  // The stored elements, without their quantization.
  Value Unquantized() const { return As(type.element); }
  Value Named(std::string other) const { return {stored, type, std::move(other)}; }

  // These throw Unsupported, naming the tensor and its type or shape.
  void RequireType(bool allowed, std::string_view expected) const;
  void RequireShape(bool allowed, std::string_view expected) const;
  void RequireShape(const Shape& shape) const { RequireShape(stored.shape == shape, Describe(shape)); }
  void RequireRank(size_t rank) const;
  // `count` elements in any shape.
  void RequireCount(int64_t count) const { RequireShape(Count() == count, Describe({count})); }
  // That it stretches to `shape` and no further.
  void RequireBroadcastTo(const Shape& shape) const;
  // That there are as many of `what` as it has axes.
  void RequireOnePerAxis(size_t count, std::string_view what) const;

  Tensor stored;
  Type type{};
  // Stands for the tensor in reasons.
  std::string name = "a tensor";
};

}  // namespace clfuse::ops
