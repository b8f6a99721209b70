#include "tests/driver/state.hpp"

#include <cstdio>
#include <cstdlib>

#include "tests/driver/test_driver.hpp"

namespace clfuse::test {
namespace driver {
namespace {

struct Guarded {
  Guarded() {
    if (const char* traits = std::getenv("CL_TEST_DRIVER")) state.settings = ParseTraits(traits);
  }
  std::mutex mutex;
  State state;
};

Guarded& Instance() {
  static auto* const instance = new Guarded;
  return *instance;
}

size_t BytesIn(bool drivers_own) {
  const Locked state;
  size_t bytes = 0;
  for (const auto& [buffer, record] : state->buffers) {
    if ((record.origin == BufferRecord::Origin::kDriver) == drivers_own) bytes += record.bytes;
  }
  return bytes;
}

}  // namespace

Locked::Locked() : lock_(Instance().mutex), state_(&Instance().state) {}

bool Fault::Strikes() {
  if (times == 0) return false;
  if (skip > 0) {
    --skip;
    return false;
  }
  if (times != TestDriver::kForever) --times;
  return true;
}

cl_int State::Violation(const std::string& rule, cl_int code) {
  violations += rule + "\n";
  std::fprintf(stderr, "OpenCL test driver: %s\n", rule.c_str());
  return code;
}

}  // namespace driver

using driver::Locked;

bool TestDriver::Install() {
  unsetenv("OCL_ICD_FILENAMES");
  unsetenv("CLFUSE_DEVICE");
  return setenv("OCL_ICD_VENDORS", CLFUSE_TEST_DRIVER_VENDORS, 1) == 0;
}

TestDriver::TestDriver(std::string_view traits) {
  ResetCounts();
  const Locked state;
  state->settings = driver::ParseTraits(traits);
  state->violations.clear();
}

TestDriver::~TestDriver() {
  const Locked state;
  state->settings = {};
  state->fault = state->killing = {};
}

void TestDriver::SetInfoBytes(uint32_t query, std::string_view bytes) {
  Locked()->settings.answers[query] = bytes;
}

void TestDriver::SetPrelude(const std::string& source) { Locked()->settings.prelude = source; }

void TestDriver::Fail(std::string_view function, int code, size_t skip, size_t times) {
  Locked()->fault = {std::string(function), code, skip, times};
}

void TestDriver::KillLaunch(int code, size_t skip) { Locked()->killing = {"", code, skip, 1}; }

std::string TestDriver::failed_function() const { return Locked()->fault.failed; }

size_t TestDriver::calls(std::string_view function) const { return Locked()->calls[std::string(function)]; }

size_t TestDriver::copied_bytes() const { return Locked()->copied_bytes; }

void TestDriver::ResetCounts() {
  const Locked state;
  state->calls.clear();
  state->copied_bytes = 0;
}

size_t TestDriver::live_objects() const { return Locked()->references.size(); }

size_t TestDriver::allocated_bytes() const { return driver::BytesIn(true); }

size_t TestDriver::imported_bytes() const { return driver::BytesIn(false); }

std::string TestDriver::violations() const { return Locked()->violations; }

}  // namespace clfuse::test
