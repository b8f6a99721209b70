// TestDriver for tests in other languages, which load this library and find one driver here between Open and
// Close.
#include <CL/cl.h>

#include <optional>

#include "tests/driver/test_driver.hpp"

namespace {

std::optional<clfuse::test::TestDriver> the_driver;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void TestDriverOpen(const char* traits) { the_driver.emplace(traits); }
void TestDriverClose() { the_driver.reset(); }
void TestDriverFail(const char* function, int code, size_t skip, size_t times) {
  the_driver->Fail(function, code, skip, times);
}
bool TestDriverHasFailed() { return !the_driver->failed_function().empty(); }
void TestDriverSetExtensions(const char* names) {
  the_driver->SetInfo(CL_DEVICE_EXTENSIONS, std::string(names));
}
void TestDriverKillLaunch(int code, size_t skip) { the_driver->KillLaunch(code, skip); }
void TestDriverResetCounts() { the_driver->ResetCounts(); }
size_t TestDriverCalls(const char* function) { return the_driver->calls(function); }
size_t TestDriverCopiedBytes() { return the_driver->copied_bytes(); }
size_t TestDriverAllocatedBytes() { return the_driver->allocated_bytes(); }
size_t TestDriverLiveObjects() { return the_driver->live_objects(); }
bool TestDriverHasViolations() { return !the_driver->violations().empty(); }
}
#pragma GCC visibility pop
