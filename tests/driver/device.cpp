// What the device reports, and the limits that follow from it.
#include <algorithm>
#include <array>
#include <sstream>
#include <stdexcept>

#include "tests/driver/state.hpp"

namespace clfuse::test::driver {
namespace {

template <typename T>
std::string BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

void MakeGpu(Settings& settings, const std::string& name, const std::string& vendor, cl_uint vendor_id) {
  settings.answers[CL_DEVICE_TYPE] = BytesOf<cl_device_type>(CL_DEVICE_TYPE_GPU);
  settings.answers[CL_DEVICE_NAME] = name + '\0';
  settings.answers[CL_DEVICE_VENDOR] = vendor + '\0';
  settings.answers[CL_DEVICE_VENDOR_ID] = BytesOf(vendor_id);
}

void MakePoor(Settings& settings) {
  MakeGpu(settings, "Nameless", "Nobody", 0);
  auto& answers = settings.answers;
  answers[CL_DEVICE_PROFILE] = BytesOf("EMBEDDED_PROFILE");
  answers[CL_DEVICE_VERSION] = BytesOf("OpenCL 1.2 poor");
  answers[CL_DEVICE_OPENCL_C_VERSION] = BytesOf("OpenCL C 1.2 poor");
  answers[CL_DEVICE_EXTENSIONS] = BytesOf("cl_khr_byte_addressable_store cles_khr_int64");
  answers[CL_DEVICE_SINGLE_FP_CONFIG] = BytesOf<cl_device_fp_config>(CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN);
  answers[CL_DEVICE_DOUBLE_FP_CONFIG] = BytesOf<cl_device_fp_config>(0);
  answers[CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT] = BytesOf<cl_uint>(1);
  answers[CL_DEVICE_MAX_WORK_GROUP_SIZE] = BytesOf<size_t>(64);
  answers[CL_DEVICE_MAX_WORK_ITEM_SIZES] = BytesOf(std::array<size_t, 3>{64, 64, 64});
  answers[CL_DEVICE_LOCAL_MEM_SIZE] = BytesOf<cl_ulong>(1024);
  answers[CL_DEVICE_MAX_PARAMETER_SIZE] = BytesOf<size_t>(1024);
  answers[CL_DEVICE_MAX_MEM_ALLOC_SIZE] = BytesOf<cl_ulong>(16 << 20);
}

cl_int Reply(const std::string& answer, size_t capacity, void* value, size_t* bytes) {
  if (value != nullptr && capacity < answer.size()) return CL_INVALID_VALUE;
  if (value != nullptr) answer.copy(static_cast<char*>(value), answer.size());
  if (bytes != nullptr) *bytes = answer.size();
  return CL_SUCCESS;
}

cl_int GetPlatformName(cl_platform_id platform, cl_platform_info query, size_t capacity, void* value,
                       size_t* bytes) {
  if (const std::string name = Locked()->settings.platform; query == CL_PLATFORM_NAME && !name.empty())
    return Reply({name.c_str(), name.size() + 1}, capacity, value, bytes);
  return Pocl().clGetPlatformInfo(platform, query, capacity, value, bytes);
}

cl_int GetEventInfo(cl_event event, cl_event_info query, size_t capacity, void* value, size_t* bytes) {
  if (const Locked state;
      query == CL_EVENT_COMMAND_EXECUTION_STATUS && state->killed_events.contains(event)) {
    return Reply(BytesOf(state->killed_events[event]), capacity, value, bytes);
  }
  return Pocl().clGetEventInfo(event, query, capacity, value, bytes);
}

cl_int GetEventTime(cl_event event, cl_profiling_info query, size_t capacity, void* value, size_t* bytes) {
  if (Locked()->settings.bad_clock) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return Pocl().clGetEventProfilingInfo(event, query, capacity, value, bytes);
}

cl_int GetDeviceInfo(cl_device_id device, cl_device_info query, size_t capacity, void* value, size_t* bytes) {
  const Settings settings = Locked()->settings;
  std::string answer;
  if (const auto found = settings.answers.find(query); found != settings.answers.end()) {
    answer = found->second;
  } else if (query == CL_DEVICE_EXTENSIONS) {
    size_t size = 0;
    Pocl().clGetDeviceInfo(device, query, 0, nullptr, &size);
    answer.resize(size);
    Pocl().clGetDeviceInfo(device, query, size, answer.data(), nullptr);
  } else {
    return Pocl().clGetDeviceInfo(device, query, capacity, value, bytes);
  }
  if (query == CL_DEVICE_EXTENSIONS) answer.insert(answer.size() - 1, settings.extensions);
  return Reply(answer, capacity, value, bytes);
}

bool IsVersion1(const Settings& settings) {
  const auto found = settings.answers.find(CL_DEVICE_VERSION);
  return found != settings.answers.end() && found->second.starts_with("OpenCL 1.");
}

cl_command_queue CreateQueue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                             cl_int* error) {
  if ((flags & CL_QUEUE_PROFILING_ENABLE) != 0 && Locked()->settings.no_clock)
    return Refuse(CL_INVALID_QUEUE_PROPERTIES, error);
  return Pocl().clCreateCommandQueue(context, device, flags, error);
}

cl_command_queue CreateQueueWithProperties(cl_context context, cl_device_id device,
                                           const cl_queue_properties* properties, cl_int* error) {
  if (const Locked state; IsVersion1(state->settings)) {
    return Refuse(state->Violation("clCreateCommandQueueWithProperties needs OpenCL 2.0"), error);
  }
  return Pocl().clCreateCommandQueueWithProperties(context, device, properties, error);
}

cl_program CreateProgram(cl_context context, cl_uint count, const char** pieces, const size_t* lengths,
                         cl_int* error) {
  std::string source = Locked()->settings.prelude;
  for (cl_uint i = 0; i < count; ++i)
    source.append(pieces[i], lengths != nullptr && lengths[i] > 0 ? lengths[i] : std::strlen(pieces[i]));
  const char* whole = source.c_str();
  return Pocl().clCreateProgramWithSource(context, 1, &whole, nullptr, error);
}

cl_int BuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* text,
                    void (*notify)(cl_program, void*), void* user) {
  {
    const Locked state;
    const auto uses = [&](const char* option) {
      return text != nullptr && std::strstr(text, option) != nullptr;
    };
    if (IsVersion1(state->settings) && uses("-cl-std=") && !uses("-cl-std=CL1.")) {
      return state->Violation("the device has only OpenCL C 1.2", CL_INVALID_BUILD_OPTIONS);
    }
    const auto config = state->settings.Answer<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
    if (config && (*config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) == 0 &&
        uses("-cl-fp32-correctly-rounded-divide-sqrt")) {
      return state->Violation("the device has no correctly rounded division", CL_INVALID_BUILD_OPTIONS);
    }
  }
  return Pocl().clBuildProgram(program, count, devices, text, notify, user);
}

cl_int GetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info query,
                              size_t capacity, void* value, size_t* bytes) {
  const cl_int code = Pocl().clGetKernelWorkGroupInfo(kernel, device, query, capacity, value, bytes);
  if (code == CL_SUCCESS && query == CL_KERNEL_WORK_GROUP_SIZE && value != nullptr) {
    auto& size = *static_cast<size_t*>(value);
    size = std::min(size, Locked()->settings.Answer<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE).value_or(size));
  }
  return code;
}

cl_int SetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes, const void* value) {
  const cl_int code = Pocl().clSetKernelArg(kernel, index, bytes, value);
  if (code != CL_SUCCESS) return code;
  const Locked state;
  ArgumentRecord argument{value != nullptr ? bytes : sizeof(void*)};
  if (value != nullptr && bytes == sizeof(cl_mem)) std::memcpy(&argument.buffer, value, bytes);
  // It may be a long.
  if (!state->buffers.contains(argument.buffer)) argument.buffer = nullptr;
  state->arguments[kernel][index] = argument;
  return CL_SUCCESS;
}

// In place of a launch, a command that does nothing.
cl_int EnqueueKilled(cl_command_queue queue, cl_event* event) {
  const cl_int code = Pocl().clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
  if (const Locked state; code == CL_SUCCESS && event != nullptr)
    state->killed_events[*event] = state->killing.code;
  return code;
}

cl_int EnqueueKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offsets,
                     const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
                     cl_event* event) {
  cl_ulong local_bytes = 0;
  Pocl().clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes,
                                  nullptr);
  cl_command_queue_properties properties = 0;
  Pocl().clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  size_t group = 1;
  for (cl_uint i = 0; local != nullptr && i < dimensions; ++i) group *= local[i];
  {
    const Locked state;
    size_t argument_bytes = 0;
    for (const auto& [index, argument] : state->arguments[kernel]) argument_bytes += argument.bytes;
    const Settings& settings = state->settings;
    if (group > settings.Answer<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE).value_or(group)) {
      return state->Violation("a work-group of " + std::to_string(group), CL_INVALID_WORK_GROUP_SIZE);
    }
    if (local_bytes > settings.Answer<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE).value_or(local_bytes)) {
      return state->Violation(std::to_string(local_bytes) + " bytes of local memory", CL_OUT_OF_RESOURCES);
    }
    if (argument_bytes > settings.Answer<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE).value_or(argument_bytes)) {
      return state->Violation(std::to_string(argument_bytes) + " bytes of arguments", CL_OUT_OF_RESOURCES);
    }
    const size_t arguments = state->arguments[kernel].size();
    if (arguments > (settings.Answer<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE) == 1024 ? 128 : 255)) {
      return state->Violation(std::to_string(arguments) + " arguments", CL_OUT_OF_RESOURCES);
    }
    const bool profiling = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
    if (const cl_int code = CheckLaunchBuffers(*state, kernel, profiling)) return code;
  }
  if (Locked()->killing.Strikes()) return EnqueueKilled(queue, event);
  return Pocl().clEnqueueNDRangeKernel(queue, kernel, dimensions, offsets, global, local, waits, wait_list,
                                       event);
}

}  // namespace

bool Settings::Has(std::string_view extension) const {
  return (extensions + " ").find(" " + std::string(extension) + " ") != std::string::npos;
}

Settings ParseTraits(std::string_view traits) {
  Settings settings;
  std::istringstream list{std::string(traits)};
  for (std::string trait; std::getline(list, trait, ',');) {
    if (trait == "arm") {
      settings.extensions += " cl_arm_import_memory cl_arm_import_memory_host cl_arm_import_memory_dma_buf";
    } else if (trait == "protected") {
      settings.extensions += " cl_arm_import_memory_protected";
    } else if (trait == "old-arm") {
      settings.old_arm = true;
    } else if (trait == "khronos") {
      settings.extensions += " cl_khr_external_memory cl_khr_external_memory_dma_buf";
      settings.answers[CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR] =
          BytesOf<cl_uint>(CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR);
    } else if (trait == "discrete") {
      settings.discrete = true;
      settings.answers[CL_DEVICE_TYPE] = BytesOf<cl_device_type>(CL_DEVICE_TYPE_GPU);
      settings.answers[CL_DEVICE_HOST_UNIFIED_MEMORY] = BytesOf<cl_bool>(CL_FALSE);
    } else if (trait == "no-clock") {
      settings.no_clock = true;
    } else if (trait == "bad-clock") {
      settings.bad_clock = true;
    } else if (trait == "cuda") {
      settings.platform = "NVIDIA CUDA";
    } else if (trait == "rusticl") {
      settings.platform = "rusticl";
      MakeGpu(settings, "V3D 7.1", "Broadcom", 0x14E4);
    } else if (trait == "mali") {
      MakeGpu(settings, "Mali-G710 r0p0", "ARM", 0x13B5);
    } else if (trait == "adreno") {
      MakeGpu(settings, "QUALCOMM Adreno(TM) 740", "QUALCOMM", 0x5143);
    } else if (trait == "poor") {
      MakePoor(settings);
    } else {
      throw std::invalid_argument("the OpenCL test driver has no trait '" + trait + "'");
    }
  }
  return settings;
}

void AddDeviceRules(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = GetPlatformName;
  table.clGetEventProfilingInfo = GetEventTime;
  table.clGetEventInfo = GetEventInfo;
  table.clCreateCommandQueue = CreateQueue;
  table.clGetDeviceInfo = GetDeviceInfo;
  table.clCreateCommandQueueWithProperties = CreateQueueWithProperties;
  table.clCreateProgramWithSource = CreateProgram;
  table.clBuildProgram = BuildProgram;
  table.clGetKernelWorkGroupInfo = GetKernelWorkGroupInfo;
  table.clSetKernelArg = SetKernelArg;
  table.clEnqueueNDRangeKernel = EnqueueKernel;
}

}  // namespace clfuse::test::driver
