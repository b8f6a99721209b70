#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The memory layout of what LiteRT and TensorFlow Lite, from 2.14 on, pass to a delegate. No stable package
// has their headers. tests/litert/layout_check.cpp compares these declarations with them.
namespace clfuse::litert::abi {

enum class Status : int32_t { kOk, kError };

// Newer hosts have more values, here and in the enumerations below.
enum class TensorType : int32_t {
  kFloat32 = 1,
  kInt32 = 2,
  kUInt8 = 3,
  kInt64 = 4,
  kBool = 6,
  kInt16 = 7,
  kComplex64 = 8,
  kInt8 = 9,
  kFloat16 = 10,
  kUInt32 = 16,
  kUInt16 = 17,
  kInt4 = 18,
  kBFloat16 = 19,
  kUInt4 = 21,
};

enum class Allocation : int32_t { kConstant = 1 };
enum class QuantizationKind : int32_t { kNone, kAffine, kBlockwise };

inline constexpr int32_t kAbsentTensor = -1;
inline constexpr int32_t kCustomCode = 32;
inline constexpr int32_t kDelegateCode = 51;
inline constexpr int32_t kCpuBackendContext = 3;
inline constexpr int64_t kAllowDynamicTensors = 1;

// The elements follow the size.
template <typename T>
struct Array {
  int32_t size;
};
using IntArray = Array<int32_t>;

// None for a null array.
template <typename T>
std::span<const T> ElementsOf(const Array<T>* array) {
  if (array == nullptr) return {};
  return {reinterpret_cast<const T*>(array + 1), static_cast<size_t>(array->size)};
}

struct AffineQuantization {
  Array<float>* scale;
  IntArray* zero_point;
  int32_t quantized_dimension;
};

// The first two are tensors.
struct BlockwiseQuantization {
  int32_t scale;
  int32_t zero_point;
  int32_t blocksize;
};

struct Quantization {
  QuantizationKind type;
  void* params;
};

struct DimensionMetadata {
  enum class Format : int32_t { kDense, kCompressed };

  Format format;
  int32_t dense_size;
  IntArray* array_segments;
  IntArray* array_indices;
};

struct Sparsity {
  IntArray* traversal_order;
  IntArray* block_map;
  DimensionMetadata* dim_metadata;
  int32_t dim_metadata_size;
};

struct Tensor {
  TensorType type;
  void* data;
  IntArray* dims;
  int32_t unused_params[2];
  Allocation allocation_type;
  size_t bytes;
  const void* unused_allocation;
  const char* name;
  const void* unused_delegate;
  int32_t buffer_handle;
  bool data_is_stale;
  bool is_variable;
  Quantization quantization;
  Sparsity* sparsity;
  const IntArray* dims_signature;
};

// Only its first members, since the host makes it.
struct Node {
  IntArray* inputs;
  IntArray* outputs;
  IntArray* intermediates;
  IntArray* temporaries;
  void* user_data;
  void* builtin_data;
  const void* custom_initial_data;
  int32_t custom_initial_data_size;
};

struct Context;

struct Registration {
  void* (*init)(Context* context, const char* buffer, size_t length);
  void (*free)(Context* context, void* user_data);
  Status (*prepare)(Context* context, Node* node);
  Status (*invoke)(Context* context, Node* node);
  void* profiling_string;
  int32_t builtin_code;
  const char* custom_name;
  int32_t version;
  void* unused_pointers[2];
  uint64_t inplace_operator;
};

struct Delegate {
  void* data;
  Status (*prepare)(Context* context, Delegate* delegate);
  void* unused_functions[3];
  int64_t flags;
  void* opaque_delegate_builder;
};

struct DelegateParams {
  Delegate* delegate;
  IntArray* nodes_to_replace;
  IntArray* input_tensors;
  IntArray* output_tensors;
};

// One subgraph of one interpreter.
struct Context {
  size_t tensors_size;
  Status (*get_execution_plan)(Context* context, IntArray** plan);
  Tensor* tensors;
  void* impl;
  // Takes over `dims`, which malloc made.
  Status (*resize_tensor)(Context* context, Tensor* tensor, IntArray* dims);
  void (*report_error)(Context* context, const char* format, ...);
  void* add_tensors;
  Status (*get_node)(Context* context, int32_t index, Node** node, Registration** registration);
  Status (*replace_nodes)(Context* context, Registration registration, const IntArray* nodes,
                          Delegate* delegate);
  int32_t recommended_num_threads;
  void* (*get_external_context)(Context* context, int32_t kind);
  void* set_external_context;
  bool allow_fp32_relax_to_fp16;
  void* unused_pointers[6];
  Status (*preview_partitions)(Context* context, const IntArray* nodes, DelegateParams** partitions,
                               int32_t* count);
  void* unused_functions[3];
  Status (*acquire_subgraph)(Context* context, int32_t index, Context** acquired);
  Status (*release_subgraph)(Context* context, int32_t index);
};

}  // namespace clfuse::litert::abi
