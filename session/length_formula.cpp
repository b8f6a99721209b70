#include "session/length_formula.hpp"

#include <algorithm>
#include <cmath>

namespace clfuse {
namespace {

bool HasBit(size_t number, size_t bit) { return (number >> bit & 1) != 0; }

}  // namespace

bool LengthBox::Holds(const ShapeFamily::Point& point) const {
  return std::ranges::equal(low, point, std::less_equal{}) &&
         std::ranges::equal(point, high, std::less_equal{});
}

ShapeFamily::Point LengthBox::Corner(size_t number) const {
  ShapeFamily::Point point = low;
  for (size_t length = 0; length < point.size(); ++length) {
    if (HasBit(number, length)) point[length] = high[length];
  }
  return point;
}

std::optional<LengthFormula> LengthFormula::Fit(const LengthBox& box, const Values& values) {
  LengthFormula formula;
  formula.origin_ = box.low;
  std::vector<std::vector<double>>& terms = formula.coefficients_;
  for (size_t corner = 0; corner < box.Corners(); ++corner) terms.push_back(values.at(box.Corner(corner)));
  // Divided differences, along one length after the other.
  for (size_t length = 0; length < box.low.size(); ++length) {
    const auto width = static_cast<double>(box.high[length] - box.low[length]);
    for (size_t corner = 0; corner < box.Corners(); ++corner) {
      if (!HasBit(corner, length)) continue;
      std::ranges::transform(terms[corner], terms[corner ^ size_t{1} << length], terms[corner].begin(),
                             [&](double high, double low) { return high == low ? 0 : (high - low) / width; });
    }
  }
  const auto are_whole = [](const std::vector<double>& numbers) {
    return std::ranges::all_of(numbers, [](double number) { return number == std::floor(number); });
  };
  const auto is_given = [&](const auto& sample) { return formula.At(sample.first) == sample.second; };
  const bool fits =
      std::all_of(terms.begin() + 1, terms.end(), are_whole) && std::ranges::all_of(values, is_given);
  return fits ? std::optional(std::move(formula)) : std::nullopt;
}

std::vector<double> LengthFormula::At(const ShapeFamily::Point& point) const {
  std::vector<double> numbers = coefficients_[0];
  for (size_t corner = 1; corner < coefficients_.size(); ++corner) {
    double product = 1;
    for (size_t length = 0; length < point.size(); ++length)
      product *= HasBit(corner, length) ? static_cast<double>(point[length] - origin_[length]) : 1;
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] += coefficients_[corner][i] * product;
  }
  return numbers;
}

}  // namespace clfuse
