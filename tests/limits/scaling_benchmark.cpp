// How start-up time and memory grow with a network. It asserts only the results, and runs with --no-skip.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/harness/application.hpp"
#include "tests/harness/session.hpp"
#include "tests/limits/large_graphs.hpp"

namespace clfuse::test {
namespace {

double SecondsOf(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double PeakMib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;  // NOLINT(*-union-access)
}

// Prints the seconds of Optimize and LoadNetwork, and how far they raise the peak of resident memory.
void MeasureStart(const Network& network, const char* backend) {
  Application app({.backends = {backend}});
  const double before = PeakMib();
  armnn::IOptimizedNetworkPtr optimized(nullptr, nullptr);
  const double optimize = SecondsOf([&] { optimized = app.Optimize(network); });
  const double load = SecondsOf([&] { app.Load(std::move(optimized)); });
  fmt::print(" {:.2f} + {:.2f} s, {:.0f} MiB |", optimize, load, PeakMib() - before);
}

void PrintKernelCount(const Network& network) {
  Session session(network);
  const auto report = nlohmann::json::parse(session.Report());
  fmt::print(" {} | {} |\n", report.at("launches").dump(), report.at("subgraphs").at(0).at("kernels").size());
  const Network::Expectation& output = network.Outputs().front();
  if (!Mismatch(session.Run().front(), RunOnCpuRef(network).front(), output.tolerance).empty()) std::abort();
}

// A process of its own has a peak of its own, and no driver state from the last.
void InChild(const std::function<void()>& action) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    action();
    std::fflush(stdout);
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("benchmark: start-up against size" * doctest::skip()) {
  struct Row {
    const char* name;
    Network (*build)(unsigned size);
    unsigned size;
  };
  const auto folder = std::filesystem::temp_directory_path() / fmt::format("clfuse_scaling_{}", getpid());
  const ScopedVariables variables(
      {{"CLFUSE_CACHE", "on"}, {"CLFUSE_CACHE_DIR", folder / "clfuse"}, {"POCL_CACHE_DIR", folder / "pocl"}});
  fmt::print("| Network | Size | CpuRef | Cold | Warm | Launches | Kernels |\n");
  for (const Row& row : {Row{"Residual blocks", ResidualBlocks, 2000},
                         {"Elementwise chain", ElementwiseChain, 10000},
                         {"Pads and slices", MovementChain, 10000},
                         {"Concat", WideConcat, 500},
                         {"Unrolled recurrence", UnrolledRecurrence, 500}}) {
    for (const unsigned size : {row.size / 10, row.size}) {
      const Network network = row.build(size);
      fmt::print("| {} | {} |", row.name, size);
      for (const char* backend : {"CpuRef", "GpuAcc", "GpuAcc"})
        InChild([&] { MeasureStart(network, backend); });
      InChild([&] { PrintKernelCount(network); });
      std::filesystem::remove_all(folder);
    }
  }
}

}  // namespace
}  // namespace clfuse::test
