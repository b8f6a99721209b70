// Which commands may touch which buffers, and how many bytes they move.
#include <initializer_list>

#include "tests/driver/state.hpp"

namespace clfuse::test::driver {
namespace {

using Origin = BufferRecord::Origin;

// Admits a command other than a kernel.
cl_int Admit(const char* command, std::initializer_list<cl_mem> buffers, size_t copied_bytes) {
  const Locked state;
  for (cl_mem buffer : buffers) {
    const auto found = state->buffers.find(buffer);
    if (found == state->buffers.end()) continue;
    const BufferRecord& record = found->second;
    if (record.origin == Origin::kArmHost || record.origin == Origin::kArmDmaBuf) {
      return state->Violation(std::string(command) + " is barred on memory from clImportMemoryARM");
    }
    if (record.origin == Origin::kKhronos && !record.acquired) {
      return state->Violation(std::string(command) + " on external memory that is not acquired");
    }
  }
  state->copied_bytes += copied_bytes;
  return CL_SUCCESS;
}

cl_mem CreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* error) {
  BufferRecord record{.flags = flags, .bytes = bytes};
  {
    const Locked state;
    if (bytes > state->settings.Answer<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE).value_or(bytes)) {
      return Refuse(
          state->Violation("a buffer of " + std::to_string(bytes) + " bytes", CL_INVALID_BUFFER_SIZE), error);
    }
    if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
      record.host = static_cast<char*>(host);
      record.origin = state->settings.discrete ? Origin::kHostPointerCopy : Origin::kHostPointer;
      if (state->settings.discrete) flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
      for (const auto& [buffer, other] : state->buffers) {
        const bool uses_pointer =
            other.origin == Origin::kHostPointer || other.origin == Origin::kHostPointerCopy;
        const bool both_read = (flags & other.flags & CL_MEM_READ_ONLY) != 0;
        if (uses_pointer && !both_read && other.host < record.host + bytes &&
            record.host < other.host + other.bytes) {
          state->Violation("two CL_MEM_USE_HOST_PTR buffers overlap");
        }
      }
    }
    if ((flags & CL_MEM_COPY_HOST_PTR) != 0) state->copied_bytes += bytes;
  }
  cl_mem buffer = Pocl().clCreateBuffer(context, flags, bytes, host, error);
  if (buffer != nullptr) Locked()->buffers[buffer] = record;
  return buffer;
}

cl_mem CreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void* region,
                       cl_int* error) {
  if (const cl_int code = Admit("clCreateSubBuffer", {parent}, 0)) return Refuse(code, error);
  return Pocl().clCreateSubBuffer(parent, flags, type, region, error);
}

// Moving a buffer's bytes to or from its own host pointer costs nothing on a device that works in place.
size_t BytesMoved(cl_mem buffer, size_t offset, size_t bytes, const void* host) {
  const Locked state;
  const auto found = state->buffers.find(buffer);
  const bool in_place = found != state->buffers.end() && found->second.origin == Origin::kHostPointer;
  return in_place && found->second.host + offset == host ? 0 : bytes;
}

cl_int ReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes,
                  void* host, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  if (const cl_int code = Admit("clEnqueueReadBuffer", {buffer}, BytesMoved(buffer, offset, bytes, host)))
    return code;
  return Pocl().clEnqueueReadBuffer(queue, buffer, blocking, offset, bytes, host, waits, wait_list, event);
}

cl_int WriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes,
                   const void* host, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  if (const cl_int code = Admit("clEnqueueWriteBuffer", {buffer}, BytesMoved(buffer, offset, bytes, host)))
    return code;
  return Pocl().clEnqueueWriteBuffer(queue, buffer, blocking, offset, bytes, host, waits, wait_list, event);
}

cl_int CopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                  size_t bytes, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  if (const cl_int code = Admit("clEnqueueCopyBuffer", {from, to}, bytes)) return code;
  return Pocl().clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, bytes, waits, wait_list, event);
}

cl_int FillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_bytes,
                  size_t offset, size_t bytes, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  if (const cl_int code = Admit("clEnqueueFillBuffer", {buffer}, 0)) return code;
  return Pocl().clEnqueueFillBuffer(queue, buffer, pattern, pattern_bytes, offset, bytes, waits, wait_list,
                                    event);
}

// The caller's memory, if the device works on a copy of it.
char* CopiedHostMemory(cl_mem buffer) {
  const Locked state;
  const auto found = state->buffers.find(buffer);
  const bool is_copy = found != state->buffers.end() && found->second.origin == Origin::kHostPointerCopy;
  return is_copy ? found->second.host : nullptr;
}

void* MapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                size_t bytes, cl_uint waits, const cl_event* wait_list, cl_event* event, cl_int* error) {
  if (const cl_int code = Admit("clEnqueueMapBuffer", {buffer}, 0)) return Refuse(code, error);
  char* const host = CopiedHostMemory(buffer);
  if (host == nullptr) {
    return Pocl().clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes, waits, wait_list, event,
                                     error);
  }
  cl_int code = CL_SUCCESS;
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION) {
    code = Pocl().clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
    if (blocking == CL_TRUE) Pocl().clFinish(queue);
  } else {
    code = ReadBuffer(queue, buffer, blocking, offset, bytes, host + offset, waits, wait_list, event);
  }
  Refuse(code, error);
  if (code != CL_SUCCESS) return nullptr;
  Locked()->buffers[buffer].open_maps.emplace(host + offset, flags == CL_MAP_READ ? 0 : bytes);
  return host + offset;
}

cl_int UnmapBuffer(cl_command_queue queue, cl_mem buffer, void* mapped, cl_uint waits,
                   const cl_event* wait_list, cl_event* event) {
  if (const cl_int code = Admit("clEnqueueUnmapMemObject", {buffer}, 0)) return code;
  char* const host = CopiedHostMemory(buffer);
  if (host == nullptr) return Pocl().clEnqueueUnmapMemObject(queue, buffer, mapped, waits, wait_list, event);
  const auto map = Locked()->buffers[buffer].open_maps.extract(mapped);
  if (!map) return Locked()->Violation("an unmap without a map", CL_INVALID_VALUE);
  if (map.mapped() == 0) return Pocl().clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  const auto offset = static_cast<size_t>(static_cast<char*>(mapped) - host);
  return WriteBuffer(queue, buffer, CL_FALSE, offset, map.mapped(), mapped, waits, wait_list, event);
}

}  // namespace

void AddBufferRules(cl_icd_dispatch& table) {
  table.clCreateBuffer = CreateBuffer;
  table.clCreateSubBuffer = CreateSubBuffer;
  table.clEnqueueReadBuffer = ReadBuffer;
  table.clEnqueueWriteBuffer = WriteBuffer;
  table.clEnqueueCopyBuffer = CopyBuffer;
  table.clEnqueueFillBuffer = FillBuffer;
  table.clEnqueueMapBuffer = MapBuffer;
  table.clEnqueueUnmapMemObject = UnmapBuffer;
}

cl_int CheckLaunchBuffers(State& state, cl_kernel kernel, bool profiling) {
  bool sees_protected = false;
  bool can_write_ordinary = false;
  for (const auto& [index, argument] : state.arguments[kernel]) {
    if (argument.buffer == nullptr) continue;
    const auto found = state.buffers.find(argument.buffer);
    if (found == state.buffers.end()) {
      return state.Violation("a kernel's buffer has been released", CL_INVALID_MEM_OBJECT);
    }
    const BufferRecord& record = found->second;
    if (record.origin == Origin::kKhronos && !record.acquired) {
      return state.Violation("a kernel uses external memory that is not acquired");
    }
    sees_protected |= record.is_protected;
    can_write_ordinary |= !record.is_protected && (record.flags & CL_MEM_READ_ONLY) == 0;
  }
  if (sees_protected && profiling) return state.Violation("protected memory on a queue with profiling");
  if (sees_protected && can_write_ordinary) {
    return state.Violation("a kernel sees protected memory and can write ordinary memory");
  }
  return CL_SUCCESS;
}

}  // namespace clfuse::test::driver
