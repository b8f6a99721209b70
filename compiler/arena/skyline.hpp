#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/arena/planner.hpp"

namespace clfuse::arena {

// Stacks buffers from the bottom up in one address space. The tops of those placed so far form a skyline over
// the steps. A dip in it receives the buffer of highest priority whose lifetime fits there, and is filled up
// to its lower edge when none does. No buffer crosses a multiple of `block_bytes`.
class Skyline {
 public:
  // `buffers` must outlive it, be sorted by `begin`, and each have between 1 and `block_bytes` bytes.
  Skyline(std::span<const Lifetime> buffers, size_t block_bytes);

  // Fills `addresses` and returns the highest top. Of equal priorities, the earliest buffer wins.
  size_t Pack(std::span<const double> priorities, std::vector<size_t>& addresses);

  // The elementary steps of all calls so far: a measure of time that is the same on every machine.
  uint64_t work() const { return work_; }

 private:
  // A flat stretch. The buffers from `first` on are those that begin in it or after it.
  struct Ledge {
    size_t begin;
    size_t end;
    size_t height;
    size_t first;
  };

  // The unplaced buffer to put on `dip`, or the number of buffers if none fits.
  size_t Choose(const Ledge& dip, size_t room, std::span<const double> priorities);

  std::span<const Lifetime> buffers_;
  size_t block_bytes_;
  uint64_t work_ = 0;
  // For each buffer, the first that begins with it, and the first that begins once it has ended.
  std::vector<size_t> first_with_;
  std::vector<size_t> first_after_;
  // The end of each unplaced buffer. A placed one never ends, so it fits nowhere.
  std::vector<size_t> ends_;
  // The skyline on either side of the current ledge, nearest last.
  std::vector<Ledge> left_;
  std::vector<Ledge> right_;
};

}  // namespace clfuse::arena
