#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/codegen/routine.hpp"
#include "compiler/device_profile.hpp"
#include "compiler/passes/stage.hpp"

namespace clfuse {

// The code for one task. It is run by `groups` work-groups, and may use `group`, `thread` and `scratch`.
struct KernelPart {
  std::string text;
  int64_t groups = 1;
  // How the kernel's text says `groups`. AddPart sets it.
  std::string groups_text{};
  // If sizes decide it, how many of the groups may run, and its name in `preamble`.
  std::optional<ir::Expr> live_groups{};
  std::string live_groups_text{};
  // Statements that depend on sizes alone.
  std::string preamble{};
};

// Where a buffer lies.
struct Location {
  size_t block = 0;
  size_t offset = 0;
};

// The optional features of a device that a kernel's text needs.
struct UsedFeatures {
  bool dot_product = false;
  bool matrix_instructions = false;
  bool async_copies = false;
  bool warpgroups = false;
  bool shuffle = false;
  bool half = false;
};

// Collects the parts of one kernel, and the names and arguments that they use. Names follow the order of
// first use, so that equal work gives equal text.
class KernelWriter {
 public:
  KernelWriter(const Buffers& buffers, const DeviceProfile& device, int group_size)
      : buffers_(&buffers), device_(&device), group_size_(group_size) {}

  const Buffers& AllBuffers() const { return *buffers_; }
  const Buffer& BufferAt(int id) const { return (*buffers_)[id]; }
  const DeviceProfile& Device() const { return *device_; }
  int GroupSize() const { return group_size_; }

  // A pointer to stored elements, of which halves are ushorts, and the element that it points at.
  struct Pointer {
    std::string name;
    int64_t origin = 0;
    // Of a buffer in local memory: the elements that each work-group holds. Else zero.
    int64_t per_group = 0;
  };
  // Gives each work-group its own share of a buffer in local memory, beside the scratch.
  // A later part may ask again, for another share.
  void KeepLocal(int buffer, int64_t per_group);
  // The first call for a buffer sets its origin. That is an argument, so kernels which differ only in where
  // they read or write a buffer are the same: the parts of a concatenation, the steps of an unrolled loop.
  Pointer PointInto(int buffer, bool writes, int64_t origin = 0);
  // A new argument of type uint.
  std::string Argument(uint32_t value);
  // The argument that holds a kParameter's bits.
  std::string Argument(const ir::Expr& parameter);
  // An int of index arithmetic: a literal, or after TakeSizesAsArguments an argument.
  std::string Size(int64_t value);
  void TakeSizesAsArguments(bool wanted) { sizes_are_arguments_ = wanted; }
  std::string NewTemporary() { return "t" + std::to_string(temporaries_++); }
  void NeedScratch(int64_t bytes) { scratch_bytes_ = std::max(scratch_bytes_, bytes); }

  void Need(bool UsedFeatures::*feature) { features_.*feature = true; }
  void SetAttribute(std::string_view attribute) { attribute_ = attribute; }
  const UsedFeatures& Features() const { return features_; }

  // The barrier after which work-items may read each other's stores to global memory.
  std::string GlobalBarrier() {
    exchanges_results_ = true;
    return "barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);\n";
  }

  // A skeleton's int `name`, which is within [0, extent) wherever generated code uses it. Declare those of
  // outer loops first. They last until the next call of ForgetVariables.
  ir::Expr Declare(std::string name, int64_t extent);
  void ForgetVariables() { variables_.resize(1); }
  const std::string& NameOfVariable(int64_t number) const;

  void AddPart(KernelPart part);
  // Statements that `items` work-items run at the start, each as `item`.
  void AddPrefetch(const std::string& statements) { prefetches_ += statements; }
  int64_t Groups() const;

  // The bounds of a scan's loop, as arguments.
  std::pair<std::string, std::string> StepBounds();
  // Makes the launch run only these of its work-groups, or of the steps within StepBounds.
  void RestrictGroups(int64_t first, int64_t count);
  void RestrictSteps(int64_t first, int64_t count);

  // For a kernel that can do its work in several launches, each with one window of the elements of `buffer`.
  // It then points at the window. Returns the arguments that hold its first element and its length.
  std::pair<std::string, std::string> WindowOf(int buffer);
  std::optional<int> WindowedBuffer() const { return windowed_buffer_; }
  void RestrictWindow(int64_t first, int64_t count);

  struct Use {
    int buffer;
    int64_t origin;
    bool writes;
  };
  // All buffers that the kernel touches.
  const std::vector<Use>& Uses() const { return uses_; }

  // Equal for kernels that do the same to the buffers of their Uses, wherever those lie.
  Digest Fingerprint() const;

  // Returns the text, and sets the launch's arguments and sizes.
  Routine Finish(const std::map<int, Location>& locations, Launch& launch) const;

 private:
  std::string Prefetches() const;
  std::string Body() const;
  std::vector<Routine::LocalArray> LocalArrays() const;

  const Buffers* buffers_;
  const DeviceProfile* device_;
  int group_size_;
  std::vector<Use> uses_;
  std::vector<uint32_t> arguments_;
  ir::ExprMap<std::string> parameters_;
  std::vector<std::string> variables_{"scan_step"};
  std::vector<KernelPart> parts_;
  std::string prefetches_;
  int temporaries_ = 0;
  int64_t scratch_bytes_ = 0;
  bool exchanges_results_ = false;
  bool sizes_are_arguments_ = false;
  // The arguments that hold the first work-group, and the first step and then the end of the steps.
  std::optional<size_t> first_group_;
  std::optional<size_t> first_step_;
  std::optional<int64_t> group_count_;
  std::optional<int> windowed_buffer_;
  size_t window_argument_ = 0;
  struct LocalBuffer {
    int buffer;
    int64_t per_group;
    int64_t capacity;
  };
  std::vector<LocalBuffer> local_buffers_;
  UsedFeatures features_;
  std::string_view attribute_;
};

// The OpenCL type in which elements are stored, or pairs of four-bit ones.
std::string_view StoredTypeName(ir::DataType type);

}  // namespace clfuse
