#pragma once

// An OpenCL driver for tests. It wraps PoCL, counts calls and objects, changes what the device reports and
// holds the caller to it, injects errors, and offers Arm's and Khronos's memory imports.
//
// In a test program that includes this header, it is the only driver that the ICD loader sees. Any other
// program reaches it through the environment:
//
//   OCL_ICD_VENDORS=build/tests/driver/vendors CL_TEST_DRIVER=poor,discrete PROGRAM
//
// | Trait        | The device...                                                                       |
// |--------------|-------------------------------------------------------------------------------------|
// | arm          | has cl_arm_import_memory 1.0.0 for host memory and dma-bufs                         |
// | protected    | also imports protected dma-bufs. A write-only descriptor stands for one             |
// | old-arm      | refuses the property that asks for consistency with the host                        |
// | khronos      | has cl_khr_external_memory_dma_buf                                                  |
// | discrete     | is a GPU with its own memory, where a CL_MEM_USE_HOST_PTR buffer is a copy          |
// | no-clock     | refuses a queue that profiles, as rusticl does without GPU timestamps               |
// | bad-clock    | accepts such a queue, and then has no times                                         |
// | cuda         | is on the platform of NVIDIA's own driver                                           |
// | rusticl      | is a GPU of no known family on Mesa's platform                                      |
// | mali, adreno | is a GPU of that name and vendor                                                    |
// | poor         | is an unknown vendor's embedded OpenCL 1.2 GPU: groups of 64, 1 KiB of local memory |
// |              | and of arguments, allocations of 16 MiB, no optional arithmetic                     |

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace clfuse::test {

// Starts from plain PoCL with `traits` and zeroed counts, and goes back to plain PoCL when it dies. Only one
// may exist at a time. Create it before whatever opens the device, since that keeps what it has queried.
class __attribute__((visibility("default"))) TestDriver {
 public:
  // Makes the loader use this driver, if called before the first OpenCL call of the process.
  static bool Install();

  // `traits` are separated by commas.
  explicit TestDriver(std::string_view traits = "");
  ~TestDriver();
  TestDriver(const TestDriver&) = delete;
  TestDriver& operator=(const TestDriver&) = delete;

  // Changes the answer to a clGetDeviceInfo query. `value` must have the query's own type.
  template <typename T>
  requires std::is_arithmetic_v<T>
  void SetInfo(uint32_t query, T value) {
    SetInfoBytes(query, {reinterpret_cast<const char*>(&value), sizeof value});
  }
  void SetInfo(uint32_t query, const std::string& text) {
    SetInfoBytes(query, {text.c_str(), text.size() + 1});
  }

  // Puts `source` before every program, which can give the compiler a built-in function.
  void SetPrelude(const std::string& source);

  // After `skip` more calls of `function`, the next `times` fail with `code` and have no effect. An empty
  // name means any function. Retains and releases never fail. It replaces an earlier request.
  void Fail(std::string_view function, int code, size_t skip = 0, size_t times = 1);
  // As `times`, a lost device: what it was running has ended when clFinish fails.
  static constexpr size_t kForever = SIZE_MAX;
  void StopFailing() { Fail("", 0, 0, 0); }
  // After `skip` more launches, the next is accepted and never runs. Only its event tells, by the status
  // `code`.
  void KillLaunch(int code, size_t skip = 0);
  // The function that failed last since Fail, or nothing.
  std::string failed_function() const;

  // Calls of `function`, such as "clBuildProgram". An empty name means all but retains and releases.
  size_t calls(std::string_view function = "") const;
  // Bytes moved by read, write and copy commands, and between a discrete device and a host pointer.
  size_t copied_bytes() const;
  void ResetCounts();

  // Contexts, queues, buffers, programs, kernels and events that the process holds.
  size_t live_objects() const;
  // Bytes in live buffers that the driver itself allocated, and in those made of the caller's memory.
  size_t allocated_bytes() const;
  size_t imported_bytes() const;

  // The rules that were broken, one a line, each of which is also printed. A test should expect none.
  std::string violations() const;

 private:
  void SetInfoBytes(uint32_t query, std::string_view bytes);
};

#ifndef CLFUSE_BUILDING_TEST_DRIVER
inline const bool kTestDriverInstalled = TestDriver::Install();
#endif

}  // namespace clfuse::test
