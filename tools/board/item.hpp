#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/device.hpp"
#include "session/known_answer.hpp"

namespace clfuse::board {

// The device under test.
struct Subject {
  std::shared_ptr<Device> device;
  Options options;
  // Without the features that are disabled, or have failed their probe.
  DeviceProfile profile;
};

// One line of the report.
struct Finding {
  enum class Verdict : uint8_t { kOk, kSkipped, kWrong, kFailed };

  // What tells it from the item's other findings, if there are any.
  std::string part;
  Verdict verdict = Verdict::kOk;
  std::string detail{};
  // Each name ends in its unit.
  std::map<std::string, double> figures{};
};

using Findings = std::vector<Finding>;

// Something to check or measure, with a name such as "check/map".
struct Item {
  std::string name;
  std::function<Findings(const Subject&)> run;
  // Too large for a small board, unless its owner asks for it.
  bool on_request = false;
};

std::vector<Item> KernelChecks();
std::vector<Item> MemoryChecks();
std::vector<Item> PeakMeasurements();
std::vector<Item> NetworkTimings();

// What `find` returns for `part`, or the failure that it throws.
Finding Attempt(std::string part, const std::function<Finding()>& find);

TensorBytes SeededInputs(const ir::Graph& graph, size_t seed = 0);
// Whether a device's outputs are the interpreter's, as far as the order and precision of sums allow.
Finding Judge(const ir::Graph& graph, const TensorBytes& got, const TensorBytes& expected, bool fast_math);
// The L2 norm of the difference over that of `expected`.
double RelativeError(const std::vector<std::byte>& got, const std::vector<std::byte>& expected,
                     ir::DataType type);

// The median microseconds of each, over at least three rounds and as many more as `seconds` allow, up to 200.
// They take turns, so that a change in the machine's load meets all alike.
std::vector<double> MediansInTurn(double seconds, const std::vector<std::function<void()>>& runs);
inline double MedianMicroseconds(double seconds, const std::function<void()>& run) {
  return MediansInTurn(seconds, {run}).front();
}

}  // namespace clfuse::board
