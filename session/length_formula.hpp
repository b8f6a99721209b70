#pragma once

#include <map>
#include <optional>
#include <vector>

#include "session/shape_family.hpp"

namespace clfuse {

// The points from `low` to `high`, both included.
struct LengthBox {
  ShapeFamily::Point low;
  ShapeFamily::Point high;

  bool Holds(const ShapeFamily::Point& point) const;
  size_t Corners() const { return size_t{1} << low.size(); }
  // Length i is high where bit i of `number` is set.
  ShapeFamily::Point Corner(size_t number) const;
};

// Numbers that are linear in each length of a box, with whole coefficients: sums and products of lengths.
class LengthFormula {
 public:
  using Values = std::map<ShapeFamily::Point, std::vector<double>>;

  // Nothing unless one such formula gives all `values`, which include those at the corners.
  static std::optional<LengthFormula> Fit(const LengthBox& box, const Values& values);

  std::vector<double> At(const ShapeFamily::Point& point) const;

 private:
  ShapeFamily::Point origin_;
  // For each product of distances from the origin, numbered as the corners are.
  std::vector<std::vector<double>> coefficients_;
};

}  // namespace clfuse
