#include "compiler/arena/skyline.hpp"

#include <algorithm>
#include <limits>

namespace clfuse::arena {
namespace {

constexpr size_t kNever = std::numeric_limits<size_t>::max();
// What visiting a ledge costs, in looks at a buffer.
constexpr uint64_t kWorkPerLedge = 16;

}  // namespace

Skyline::Skyline(std::span<const Lifetime> buffers, size_t block_bytes)
    : buffers_(buffers), block_bytes_(block_bytes), ends_(buffers.size()) {
  const auto first_from = [&](size_t step) {
    return static_cast<size_t>(std::ranges::lower_bound(buffers, step, {}, &Lifetime::begin) -
                               buffers.begin());
  };
  for (const Lifetime& buffer : buffers) {
    first_with_.push_back(first_from(buffer.begin));
    first_after_.push_back(first_from(buffer.end));
  }
}

size_t Skyline::Choose(const Ledge& dip, size_t room, std::span<const double> priorities) {
  size_t chosen = buffers_.size();
  double best = std::numeric_limits<double>::lowest();
  const size_t last = right_.back().first;
  for (size_t i = dip.first; i < last; ++i) {
    if (ends_[i] <= dip.end && priorities[i] > best && buffers_[i].bytes <= room) {
      best = priorities[i];
      chosen = i;
    }
  }
  work_ += last - dip.first;
  return chosen;
}

size_t Skyline::Pack(std::span<const double> priorities, std::vector<size_t>& addresses) {
  const size_t count = buffers_.size();
  addresses.resize(count);
  std::ranges::transform(buffers_, ends_.begin(), &Lifetime::end);
  // A wall stands at each end.
  left_.assign(1, {0, 0, kNever, 0});
  right_.assign(1, {kNever, kNever, kNever, count});
  Ledge here{0, kNever - 1, 0, 0};

  size_t top = 0;
  for (size_t placed = 0; placed < count; work_ += kWorkPerLedge) {
    const Ledge left = left_.back();
    const Ledge right = right_.back();
    if (left.height <= here.height) {
      left_.pop_back();
      if (left.height < here.height) right_.push_back(here);
      here = {left.begin, left.height < here.height ? left.end : here.end, left.height, left.first};
      continue;
    }
    if (right.height <= here.height) {
      right_.pop_back();
      if (right.height < here.height) {
        left_.push_back(here);
        here = right;
      }
      here.end = right.end;
      continue;
    }

    const size_t room = block_bytes_ - here.height % block_bytes_;
    const size_t chosen = Choose(here, room, priorities);
    if (chosen == count) {
      here.height = std::min({left.height, right.height, here.height + room});
      continue;
    }
    const Lifetime& buffer = buffers_[chosen];
    addresses[chosen] = here.height;
    ends_[chosen] = kNever;
    ++placed;
    if (here.begin < buffer.begin) left_.push_back({here.begin, buffer.begin, here.height, here.first});
    if (buffer.end < here.end) right_.push_back({buffer.end, here.end, here.height, first_after_[chosen]});
    here = {buffer.begin, buffer.end, here.height + buffer.bytes, first_with_[chosen]};
    top = std::max(top, here.height);
  }
  return top;
}

}  // namespace clfuse::arena
