#include "session/shape_family.hpp"

#include <algorithm>
#include <numeric>

namespace clfuse {
namespace {

using Numbers = std::vector<int64_t>;

bool AreAlike(const InputSignature& a, const InputSignature& b) {
  return a.key == b.key && std::ranges::equal(a.shapes, b.shapes, {}, &ir::Shape::size, &ir::Shape::size);
}

Numbers AllExtents(const InputSignature& signature) {
  Numbers extents;
  for (const ir::Shape& shape : signature.shapes) extents.insert(extents.end(), shape.begin(), shape.end());
  return extents;
}

// One or two of `leaders` whose moves add up to `wanted`.
std::vector<size_t> LeadersOf(const Numbers& wanted, const std::vector<size_t>& leaders,
                              const std::vector<Numbers>& moves) {
  for (const size_t leader : leaders) {
    if (moves[leader] == wanted) return {leader};
  }
  for (const size_t first : leaders) {
    for (const size_t second : leaders) {
      Numbers sum = moves[first];
      std::ranges::transform(sum, moves[second], sum.begin(), std::plus{});
      if (sum == wanted) return {first, second};
    }
  }
  return {};
}

}  // namespace

ShapeFamily::ShapeFamily(InputSignature seed, std::span<const InputSignature> earlier)
    : seed_(std::move(seed)) {
  const Numbers extents = AllExtents(seed_);
  std::vector<Numbers> moves(extents.size());
  for (const InputSignature& other : earlier) {
    if (!AreAlike(other, seed_)) continue;
    const Numbers others = AllExtents(other);
    for (size_t place = 0; place < extents.size(); ++place)
      moves[place].push_back(others[place] - extents[place]);
  }

  // A sum comes after its terms.
  std::vector<size_t> order(extents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t place) { return extents[place]; });
  terms_.resize(extents.size());
  std::vector<size_t> leaders;
  for (const size_t place : order) {
    if (std::ranges::count(moves[place], 0) == std::ssize(moves[place])) continue;
    const std::vector<size_t> followed = LeadersOf(moves[place], leaders, moves);
    for (const size_t leader : followed) std::ranges::copy(terms_[leader], std::back_inserter(terms_[place]));
    if (!followed.empty()) continue;
    leaders.push_back(place);
    if (extents[place] <= 1) continue;
    terms_[place] = {places_.size()};
    places_.push_back(place);
    seed_point_.push_back(extents[place]);
    steps_.push_back(std::accumulate(moves[place].begin(), moves[place].end(), extents[place],
                                     [](int64_t step, int64_t move) { return std::gcd(step, move); }));
  }
}

InputSignature ShapeFamily::At(const Point& point) const {
  InputSignature signature = seed_;
  auto terms = terms_.begin();
  for (ir::Shape& shape : signature.shapes) {
    for (int64_t& extent : shape) {
      for (const size_t length : *terms++) extent += point[length] - seed_point_[length];
    }
  }
  return signature;
}

std::optional<ShapeFamily::Point> ShapeFamily::PointOf(const InputSignature& signature) const {
  if (!AreAlike(signature, seed_)) return std::nullopt;
  const Numbers extents = AllExtents(signature);
  Point point;
  for (const size_t place : places_) point.push_back(extents[place]);
  return At(point) == signature ? std::optional(point) : std::nullopt;
}

}  // namespace clfuse
