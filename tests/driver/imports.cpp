// cl_arm_import_memory and cl_khr_external_memory_dma_buf. PoCL's device is the CPU, so an import is a buffer
// over the caller's pointer, or over our own mapping of the descriptor.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <span>
#include <utility>

#include "tests/driver/state.hpp"

namespace clfuse::test::driver {
namespace {

constexpr cl_mem_flags kDeviceAccess = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
constexpr cl_mem_flags kHostAccess = CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
constexpr uintptr_t kCacheLine = 64;
const auto kPage = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));

ino_t InodeOf(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

// The pages that an import of host memory pins.
struct Pages {
  explicit Pages(const BufferRecord& record) {
    const auto address = reinterpret_cast<uintptr_t>(record.host);
    begin = address / kPage * kPage;
    end = (address + record.bytes + kPage - 1) / kPage * kPage;
    aligned = end - begin == record.bytes;
  }
  uintptr_t begin;
  uintptr_t end;
  bool aligned;
};

cl_int CheckHostMemory(const BufferRecord& record) {
  const Pages pages(record);
  if (msync(record.host - reinterpret_cast<uintptr_t>(record.host) % kPage, pages.end - pages.begin,
            MS_ASYNC)) {
    return CL_INVALID_OPERATION;
  }
  const Locked state;
  if (reinterpret_cast<uintptr_t>(record.host) % kCacheLine != 0) {
    return state->Violation("imported host memory must be aligned to a cache line");
  }
  // The caller cannot know of other imports, so these are errors but no violations.
  for (const auto& [buffer, other] : state->buffers) {
    const Pages others(other);
    if (other.origin != BufferRecord::Origin::kArmHost || pages.aligned || others.aligned) continue;
    if (pages.begin < others.end && others.begin < pages.end) return CL_INVALID_OPERATION;
    if ((record.flags & kDeviceAccess) != (other.flags & kDeviceAccess)) return CL_INVALID_OPERATION;
  }
  return CL_SUCCESS;
}

cl_int MapDescriptor(BufferRecord& record) {
  record.inode = InodeOf(record.descriptor);
  if (record.inode == 0) return CL_INVALID_VALUE;
  const int mode = fcntl(record.descriptor, F_GETFL) & O_ACCMODE;
  if ((mode == O_WRONLY) != record.is_protected) {
    return Locked()->Violation("a dma-buf must be imported as protected exactly when it is");
  }
  if (std::cmp_greater(record.bytes, lseek(record.descriptor, 0, SEEK_END))) {
    return Locked()->Violation("an import is larger than its dma-buf", CL_INVALID_BUFFER_SIZE);
  }
  const std::string path = "/proc/self/fd/" + std::to_string(record.descriptor);
  const int readable = record.is_protected ? open(path.c_str(), O_RDWR) : dup(record.descriptor);
  void* const mapping = mmap(nullptr, record.bytes, mode == O_RDONLY ? PROT_READ : PROT_READ | PROT_WRITE,
                             MAP_SHARED, readable, 0);
  close(readable);
  record.host = static_cast<char*>(mapping);
  return mapping == MAP_FAILED ? CL_INVALID_VALUE : CL_SUCCESS;
}

void UnmapDescriptor(cl_mem, void* user) {
  const auto* mapping = static_cast<std::span<char>*>(user);
  munmap(mapping->data(), mapping->size());
  delete mapping;
}

cl_mem Import(cl_context context, BufferRecord record, cl_int* error) {
  if (record.bytes == 0) return Refuse(CL_INVALID_BUFFER_SIZE, error);
  const bool is_host = record.origin == BufferRecord::Origin::kArmHost;
  if (const cl_int code = is_host ? CheckHostMemory(record) : MapDescriptor(record))
    return Refuse(code, error);
  cl_mem buffer =
      Pocl().clCreateBuffer(context, record.flags | CL_MEM_USE_HOST_PTR, record.bytes, record.host, error);
  if (!is_host) {
    auto* const mapping = new std::span<char>(record.host, record.bytes);
    if (buffer == nullptr) UnmapDescriptor(buffer, mapping);
    if (buffer != nullptr) Pocl().clSetMemObjectDestructorCallback(buffer, UnmapDescriptor, mapping);
  }
  if (buffer != nullptr) Locked()->buffers[buffer] = record;
  return buffer;
}

cl_int SetAcquired(std::span<const cl_mem> buffers, bool acquired) {
  const Locked state;
  for (cl_mem buffer : buffers) {
    const auto found = state->buffers.find(buffer);
    if (found == state->buffers.end() || found->second.origin != BufferRecord::Origin::kKhronos) {
      return state->Violation("only external memory can be acquired or released", CL_INVALID_MEM_OBJECT);
    }
    if (std::exchange(found->second.acquired, acquired) == acquired) {
      return state->Violation("external memory is acquired twice, or released twice");
    }
  }
  return CL_SUCCESS;
}

}  // namespace

cl_mem ImportMemoryArm(cl_context context, cl_mem_flags flags, const cl_import_properties_arm* properties,
                       void* memory, size_t bytes, cl_int* error) {
  if (memory == nullptr || (flags & ~(kDeviceAccess | kHostAccess | CL_MEM_USE_HOST_PTR)) != 0) {
    return Refuse(CL_INVALID_VALUE, error);
  }
  const Settings settings = Locked()->settings;
  cl_import_properties_arm type = CL_IMPORT_TYPE_HOST_ARM;
  bool is_protected = false;
  bool needs_dma_buf = false;
  for (; properties != nullptr && properties[0] != 0; properties += 2) {
    if (properties[0] == CL_IMPORT_TYPE_ARM) {
      type = properties[1];
    } else if (properties[0] == CL_IMPORT_TYPE_PROTECTED_ARM &&
               settings.Has("cl_arm_import_memory_protected")) {
      is_protected = properties[1] == CL_TRUE;
      needs_dma_buf = true;
    } else if (properties[0] == CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM && !settings.old_arm) {
      needs_dma_buf = true;
    } else {
      return Refuse(CL_INVALID_PROPERTY, error);
    }
  }
  if (is_protected && (flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY)) != 0) {
    return Refuse(Locked()->Violation("protected memory is imported with host access"), error);
  }
  BufferRecord record{.flags = flags & kDeviceAccess, .bytes = bytes, .is_protected = is_protected};
  if (type == CL_IMPORT_TYPE_DMA_BUF_ARM) {
    record.origin = BufferRecord::Origin::kArmDmaBuf;
    record.descriptor = *static_cast<int*>(memory);
  } else if (type == CL_IMPORT_TYPE_HOST_ARM && !needs_dma_buf) {
    record.origin = BufferRecord::Origin::kArmHost;
    record.host = static_cast<char*>(memory);
  } else {
    return Refuse(CL_INVALID_PROPERTY, error);
  }
  return Import(context, record, error);
}

cl_mem CreateBufferWithProperties(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                  size_t bytes, void* host, cl_int* error) {
  if (!Locked()->settings.Has("cl_khr_external_memory_dma_buf") || properties == nullptr ||
      properties[0] != CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR || properties[2] != 0) {
    return Refuse(CL_INVALID_PROPERTY, error);
  }
  if (host != nullptr) return Refuse(CL_INVALID_HOST_PTR, error);
  if ((flags & ~(kDeviceAccess | kHostAccess)) != 0) return Refuse(CL_INVALID_VALUE, error);
  return Import(context,
                {.origin = BufferRecord::Origin::kKhronos,
                 .flags = flags,
                 .bytes = bytes,
                 .descriptor = static_cast<int>(properties[1])},
                error);
}

cl_int AcquireExternal(cl_command_queue queue, cl_uint count, const cl_mem* buffers, cl_uint waits,
                       const cl_event* wait_list, cl_event* event) {
  if (const cl_int code = SetAcquired({buffers, count}, true)) return code;
  return Pocl().clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
}

cl_int ReleaseExternal(cl_command_queue queue, cl_uint count, const cl_mem* buffers, cl_uint waits,
                       const cl_event* wait_list, cl_event* event) {
  if (const cl_int code = SetAcquired({buffers, count}, false)) return code;
  return Pocl().clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
}

void ForgetBuffer(State& state, cl_mem buffer) {
  const auto node = state.buffers.extract(buffer);
  if (!node || node.mapped().descriptor < 0) return;
  const BufferRecord& record = node.mapped();
  if (InodeOf(record.descriptor) != record.inode) {
    state.Violation("a dma-buf's descriptor was closed while it was imported");
  } else if (record.origin == BufferRecord::Origin::kKhronos) {
    // This import took the descriptor over.
    close(record.descriptor);
  }
}

}  // namespace clfuse::test::driver
