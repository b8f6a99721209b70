#include "compiler/arena/search.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>

#include "compiler/arena/skyline.hpp"

namespace clfuse::arena {
namespace {

// A packing within this share of the lower bound ends the search.
constexpr double kCloseEnough = 0.01;
// The work that a packing this far above the bound deserves, a fraction of a second. It falls with the square
// of the distance, so that the last few percent cost only milliseconds.
constexpr double kFar = 0.15;
constexpr double kMostWork = 2e8;

using Rule = double (*)(double steps, double bytes);
constexpr Rule kGreedyRules[] = {
    [](double steps, double) { return steps; },
    [](double, double bytes) { return bytes; },
    [](double steps, double bytes) { return steps * bytes; },
    [](double, double) { return 0.0; },
};

struct Packing {
  // From 0 to about 1.
  std::vector<double> priorities;
  std::vector<size_t> addresses;
  size_t top = std::numeric_limits<size_t>::max();
  // What the search lowers. Unlike the top, it notices progress at one of several peaks.
  double cost = std::numeric_limits<double>::infinity();
};

class Search {
 public:
  Search(std::span<const Lifetime> buffers, size_t block_bytes, size_t lower_bound)
      : buffers_(buffers), lower_bound_(lower_bound), skyline_(buffers, block_bytes) {}

  std::vector<size_t> Run() {
    Packing current;
    Packing trial;
    for (const Rule rule : kGreedyRules) {
      trial.priorities = Rank(rule);
      Evaluate(trial);
      if (trial.cost < current.cost) current = trial;
      if (Excess() <= kCloseEnough || static_cast<double>(skyline_.work()) > kMostWork) break;
    }
    while (WorthMoreWork()) {
      trial.priorities = current.priorities;
      Mutate(current, trial.priorities);
      Evaluate(trial);
      if (trial.cost <= current.cost * (1 + Tolerance())) std::swap(current, trial);
    }
    return best_addresses_;
  }

 private:
  double Excess() const {
    return static_cast<double>(best_top_ - lower_bound_) / static_cast<double>(lower_bound_);
  }

  bool WorthMoreWork() const {
    const double distance = std::min(Excess() / kFar, 1.0);
    return Excess() > kCloseEnough && static_cast<double>(skyline_.work()) < kMostWork * distance * distance;
  }

  // The standard fixes the engine's numbers but not those of its distributions.
  double Uniform() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

  // At least one buffer must be wanted.
  size_t AnyBuffer(auto wanted) {
    while (true) {
      if (const size_t i = random_() % buffers_.size(); wanted(i)) return i;
    }
  }

  // How much worse a trial may be and still be taken: mostly very little.
  double Tolerance() {
    const double draw = Uniform();
    return 0.05 * draw * draw * draw * draw;
  }

  std::vector<double> Rank(Rule rule) const {
    std::vector<size_t> order(buffers_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
      return rule(static_cast<double>(buffers_[i].end - buffers_[i].begin),
                  static_cast<double>(buffers_[i].bytes));
    });
    std::vector<double> priorities(order.size());
    for (size_t rank = 0; rank < order.size(); ++rank) {
      priorities[order[rank]] = 1 - static_cast<double>(rank) / static_cast<double>(order.size());
    }
    return priorities;
  }

  void Evaluate(Packing& packing) {
    packing.top = skyline_.Pack(packing.priorities, packing.addresses);
    double squares = 0;
    for (size_t i = 0; i < buffers_.size(); ++i) {
      const size_t top = std::max(packing.addresses[i] + buffers_[i].bytes, lower_bound_);
      const auto over = static_cast<double>(top - lower_bound_);
      squares += over * over;
    }
    packing.cost = std::sqrt(squares);
    if (packing.top < best_top_) {
      best_top_ = packing.top;
      best_addresses_ = packing.addresses;
    }
  }

  // Draws new priorities for a few buffers, mostly among those live with one that sticks out above the bound.
  void Mutate(const Packing& packing, std::vector<double>& priorities) {
    const Lifetime& high = buffers_[AnyBuffer(
        [&](size_t i) { return packing.addresses[i] + buffers_[i].bytes > lower_bound_; })];
    do {
      const bool anywhere = Uniform() < 0.3;
      const size_t chosen = AnyBuffer([&](size_t i) {
        return anywhere || (buffers_[i].begin < high.end && high.begin < buffers_[i].end);
      });
      priorities[chosen] = Uniform() * 1.1;
    } while (Uniform() < 0.4);
  }

  std::span<const Lifetime> buffers_;
  size_t lower_bound_;
  Skyline skyline_;
  std::mt19937_64 random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): plans must be repeatable.
  size_t best_top_ = std::numeric_limits<size_t>::max();
  std::vector<size_t> best_addresses_;
};

}  // namespace

std::vector<size_t> SearchAddresses(std::span<const Lifetime> buffers, size_t block_bytes,
                                    size_t lower_bound) {
  if (buffers.empty()) return {};
  return Search(buffers, block_bytes, lower_bound).Run();
}

}  // namespace clfuse::arena
