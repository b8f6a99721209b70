// The test driver for Python's ctypes. Loading this library makes it the process's only OpenCL driver.

#include <CL/cl.h>

#include "tests/driver/test_driver.hpp"

using clfuse::test::TestDriver;

#pragma GCC visibility push(default)
extern "C" {

TestDriver* StartDriver(const char* traits) { return new TestDriver(traits); }
void StopDriver(TestDriver* driver) { delete driver; }
void FailCall(TestDriver* driver, int code, size_t skip, size_t times) {
  driver->Fail("", code, skip, times);
}
void SetExtensions(TestDriver* driver, const char* names) {
  driver->SetInfo(CL_DEVICE_EXTENSIONS, std::string(names));
}
bool HasFailed(const TestDriver* driver) { return !driver->failed_function().empty(); }
size_t CountCalls(const TestDriver* driver, const char* function) { return driver->calls(function); }
size_t LiveObjects(const TestDriver* driver) { return driver->live_objects(); }
size_t AllocatedBytes(const TestDriver* driver) { return driver->allocated_bytes(); }
bool HasViolations(const TestDriver* driver) { return !driver->violations().empty(); }
}
#pragma GCC visibility pop
