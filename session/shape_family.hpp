#pragma once

#include <optional>
#include <span>
#include <vector>

#include "session/lowered_partition.hpp"

namespace clfuse {

// The signatures that differ from a seed as earlier ones did, as a function of a few free lengths.
//
// An extent that has never changed stays, and so does one that is 0 or 1 in the seed. One that has moved with
// another, or with the sum of two, goes on doing so, as a mask does with a cache and its new tokens.
class ShapeFamily {
 public:
  // One number for each free length.
  using Point = std::vector<int64_t>;

  // Of `earlier`, only those with the seed's key and ranks count.
  ShapeFamily(InputSignature seed, std::span<const InputSignature> earlier);

  const Point& Seed() const { return seed_point_; }
  // What all values of a length so far are a multiple of.
  int64_t StepOf(size_t length) const { return steps_[length]; }

  InputSignature At(const Point& point) const;
  std::optional<Point> PointOf(const InputSignature& signature) const;

 private:
  InputSignature seed_;
  Point seed_point_;
  std::vector<int64_t> steps_;
  // Extents are counted through all shapes. Where each length is, and the lengths that each extent moves
  // with.
  std::vector<size_t> places_;
  std::vector<std::vector<size_t>> terms_;
};

}  // namespace clfuse
