#pragma once

#include <CL/cl_icd.h>
#include <sys/types.h>

#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace clfuse::test::driver {

struct Settings {
  std::map<cl_device_info, std::string> answers;
  // Reported after PoCL's own.
  std::string extensions;
  std::string prelude;
  // In place of PoCL's name.
  std::string platform;
  bool old_arm = false;
  bool discrete = false;
  bool no_clock = false;
  bool bad_clock = false;

  bool Has(std::string_view extension) const;

  // The changed answer to a query, if there is one.
  template <typename T>
  std::optional<T> Answer(cl_device_info query) const {
    const auto found = answers.find(query);
    if (found == answers.end() || found->second.size() != sizeof(T)) return std::nullopt;
    T value;
    std::memcpy(&value, found->second.data(), sizeof value);
    return value;
  }
};

// Throws std::invalid_argument for an unknown trait.
Settings ParseTraits(std::string_view traits);

struct BufferRecord {
  enum class Origin : uint8_t { kDriver, kHostPointer, kHostPointerCopy, kArmHost, kArmDmaBuf, kKhronos };

  Origin origin = Origin::kDriver;
  cl_mem_flags flags = 0;
  size_t bytes = 0;
  // The caller's memory, or our mapping of a dma-buf.
  char* host = nullptr;
  int descriptor = -1;
  ino_t inode = 0;
  bool is_protected = false;
  bool acquired = false;
  // Of a host pointer's copy: the bytes that each open map writes back.
  std::multimap<void*, size_t> open_maps;
};

struct ArgumentRecord {
  size_t bytes = 0;
  cl_mem buffer = nullptr;
};

struct Fault {
  std::string function;
  cl_int code = CL_SUCCESS;
  size_t skip = 0;
  size_t times = 0;
  std::string failed;

  // Counts one occasion, and says whether the fault happens on it.
  bool Strikes();
};

// Never held across a call into PoCL.
struct State {
  Settings settings;
  Fault fault;
  Fault killing;
  std::map<cl_event, cl_int> killed_events;
  std::map<std::string, size_t, std::less<>> calls;
  size_t copied_bytes = 0;
  std::string violations;

  // The caller's references to each live object.
  std::map<void*, size_t> references;
  std::map<cl_mem, BufferRecord> buffers;
  std::map<cl_kernel, std::map<cl_uint, ArgumentRecord>> arguments;

  // Records a broken rule and returns `code`.
  cl_int Violation(const std::string& rule, cl_int code = CL_INVALID_OPERATION);
};

// Exclusive access to the one State, which outlives every static object.
class Locked {
 public:
  Locked();
  State* operator->() const { return state_; }
  State& operator*() const { return *state_; }

 private:
  std::unique_lock<std::mutex> lock_;
  State* state_;
};

// PoCL's own functions.
const cl_icd_dispatch& Pocl();

// Each replaces some of the functions in `table` by stricter ones.
void AddDeviceRules(cl_icd_dispatch& table);
void AddBufferRules(cl_icd_dispatch& table);

// The rules for a buffer's last release, and for the buffers of a launch.
void ForgetBuffer(State& state, cl_mem buffer);
cl_int CheckLaunchBuffers(State& state, cl_kernel kernel, bool profiling);

cl_mem ImportMemoryArm(cl_context context, cl_mem_flags flags, const cl_import_properties_arm* properties,
                       void* memory, size_t bytes, cl_int* error);
cl_mem CreateBufferWithProperties(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                  size_t bytes, void* host, cl_int* error);
cl_int AcquireExternal(cl_command_queue queue, cl_uint count, const cl_mem* buffers, cl_uint waits,
                       const cl_event* wait_list, cl_event* event);
cl_int ReleaseExternal(cl_command_queue queue, cl_uint count, const cl_mem* buffers, cl_uint waits,
                       const cl_event* wait_list, cl_event* event);

// Ends a call that returns an object or a pointer.
inline std::nullptr_t Refuse(cl_int code, cl_int* error) {
  if (error != nullptr) *error = code;
  return nullptr;
}

}  // namespace clfuse::test::driver
