#pragma once

#include <doctest/doctest.h>

#include <limits>
#include <source_location>

#include "ops/builder.hpp"

// Operators run on the interpreter here, with no host and no device.
namespace clfuse::ops {

using Numbers = std::vector<double>;
using enum Element;

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct Fixture {
  // A constant from its stored elements. One number fills it.
  Value Of(const Shape& shape, const Numbers& stored, const Type& type = {});
  Value Of(const Numbers& stored, const Type& type = {}) { return Of({std::ssize(stored)}, stored, type); }
  // 0, 1, 2, ...
  Value Ramp(const Shape& shape, const Type& type = {});
  // Small whole numbers without a pattern, whose sums of products are exact.
  Value Noise(const Shape& shape, const Type& type = {});

  Numbers Stored(const Value& value);
  // Checks the shape and the stored elements. Floats may be off by 1e-5 of their size, and integers not at
  // all.
  void Expect(const Value& value, const Shape& shape, const Numbers& stored,
              std::source_location caller = std::source_location::current());
  void Expect(const Value& value, const Numbers& stored,
              std::source_location caller = std::source_location::current()) {
    Expect(value, {std::ssize(stored)}, stored, caller);
  }
  void ExpectSame(const Value& value, const Value& expected,
                  std::source_location caller = std::source_location::current()) {
    Expect(value, expected.Extents(), Stored(expected), caller);
  }

  ir::Graph graph;
  Builder b{graph};
  uint32_t noise = 1;
};

}  // namespace clfuse::ops
