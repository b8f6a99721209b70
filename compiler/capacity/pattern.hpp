#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compiler/capacity/sizes.hpp"
#include "compiler/capacity/trace.hpp"

namespace clfuse {

// All that a graph with run-time sizes takes for granted of an exact one, and where in that its sizes are.
struct Pattern {
  // The sizes with which the general graph computes what the traced one does. Nothing unless all holds.
  std::optional<Sizes> Match(const Trace& trace) const;

  // A number of the trace is within `range`, and is the size at `slot` if there is one.
  struct Number {
    size_t place = 0;
    ir::Range range;
    std::optional<size_t> slot{};
  };
  // A constant has these elements: by their address where the model owns them, else by their hash.
  struct Constant {
    size_t tensor = 0;
    std::shared_ptr<const void> data{};
    std::optional<Digest> contents{};
  };
  // The elements of a constant are sizes, laid out for `capacity` from `first_slot` on. Floats are their
  // bits, or else whole numbers.
  struct Table {
    size_t tensor = 0;
    ir::Shape capacity;
    bool holds_bits = false;
    size_t first_slot = 0;

    // Nothing if an int cannot hold an element.
    std::optional<Sizes> Read(const Trace& trace) const;
  };

  Digest form{};
  size_t slots = 0;
  std::vector<Number> numbers;
  std::vector<Constant> constants;
  std::vector<Table> tables;
};

// Of a traced constant.
const std::shared_ptr<const void>& DataOf(const Trace::Tensor& constant);
Digest ContentsOf(const Trace::Tensor& constant);

}  // namespace clfuse
