#pragma once

#include "hosts/litert/abi.hpp"

// The options of the builtin operators, each up to the last member that we read. Members that came after
// TensorFlow Lite 2.14 hold garbage in that host. An operator with a single option has no struct here.
namespace clfuse::litert::abi {

enum class Padding : int32_t { kSame = 1, kValid };
enum class MirrorMode : int32_t { kReflect = 1, kSymmetric };
enum class Activation : int32_t { kNone, kRelu, kReluN1To1, kRelu6, kTanh, kSignBit, kSigmoid };

// What most windows begin with.
struct Sliding {
  Padding padding;
  int32_t stride_width;
  int32_t stride_height;
};

struct ConvParams {
  Sliding sliding;
  Activation activation;
  int32_t dilation_width_factor;
  int32_t dilation_height_factor;
};

struct DepthwiseConvParams {
  Sliding sliding;
  int32_t depth_multiplier;
  Activation activation;
  int32_t dilation_width_factor;
  int32_t dilation_height_factor;
};

struct TransposeConvParams {
  Sliding sliding;
  Activation activation;
};

struct Conv3DParams {
  Sliding sliding;
  int32_t stride_depth;
  int32_t dilation_width_factor;
  int32_t dilation_height_factor;
  int32_t dilation_depth_factor;
  Activation activation;
};

struct PoolParams {
  Sliding sliding;
  int32_t filter_width;
  int32_t filter_height;
  Activation activation;
};

struct FullyConnectedParams {
  Activation activation;
  int32_t weights_format;
  bool keep_num_dims;
};

struct BatchMatMulParams {
  bool adj_x;
  bool adj_y;
};

struct ConcatenationParams {
  int32_t axis;
  Activation activation;
};

struct LocalResponseNormParams {
  int32_t radius;
  float bias;
  float alpha;
  float beta;
};

// Of both resizes.
struct ResizeBilinearParams {
  bool align_corners;
  bool half_pixel_centers;
};

// Of RESHAPE and SQUEEZE.
struct ReshapeParams {
  int32_t shape[8];
  int32_t num_dimensions;
};

struct GatherParams {
  int32_t axis;
  int32_t batch_dims;
};

struct StridedSliceParams {
  uint32_t begin_mask;
  uint32_t end_mask;
  uint32_t ellipsis_mask;
  uint32_t new_axis_mask;
  uint32_t shrink_axis_mask;
  bool offset;
};

// Of PACK and UNPACK.
struct PackParams {
  int32_t values_count;
  int32_t axis;
};

struct ReverseSequenceParams {
  int32_t seq_dim;
  int32_t batch_dim;
};

struct CumsumParams {
  bool exclusive;
  bool reverse;
};

struct FakeQuantParams {
  float min;
  float max;
  int32_t num_bits;
  bool narrow_range;
};

struct BucketizeParams {
  int32_t num_boundaries;
  const float* boundaries;
};

struct SvdfParams {
  int32_t rank;
  Activation activation;
};

// Only the bidirectional one merges outputs.
struct SequenceRnnParams {
  bool time_major;
  Activation activation;
  bool merge_outputs;
};

// What all LSTMs begin with.
struct CellParams {
  Activation activation;
  float cell_clip;
  float proj_clip;
};

struct LstmParams {
  CellParams cell;
  int32_t kernel_type;
};

struct SequenceLstmParams {
  CellParams cell;
  bool time_major;
};

struct BidirectionalLstmParams {
  CellParams cell;
  bool merge_outputs;
  bool time_major;
};

// The operators from here on came after TensorFlow Lite 2.14.

using AxisList = int64_t[8];

struct StablehloPadParams {
  AxisList edge_padding_low;
  AxisList edge_padding_high;
  AxisList interior_padding;
};

struct StablehloGatherParams {
  AxisList offset_dims;
  int32_t num_offset_dims;
  AxisList collapsed_slice_dims;
  int32_t num_collapsed_slice_dims;
  AxisList start_index_map;
  int32_t num_start_index_map;
  int64_t index_vector_dim;
  AxisList slice_sizes;
  int32_t num_slice_sizes;
};

struct StablehloScatterParams {
  bool indices_are_sorted;
  AxisList update_window_dims;
  int32_t num_update_window_dims;
  AxisList inserted_window_dims;
  int32_t num_inserted_window_dims;
  AxisList scatter_dims_to_operand_dims;
  int32_t num_scatter_dims_to_operand_dims;
  int64_t index_vector_dim;
  bool unique_indices;
  int32_t update_computation_subgraph_index;
};

struct StablehloReduceWindowParams {
  AxisList window_dimensions;
  AxisList window_strides;
  AxisList base_dilations;
  AxisList window_dilations;
  int64_t padding[8][2];
  int32_t body_subgraph_index;
};

struct CompositeParams {
  const char* name;
  int32_t subgraph_index;
};

}  // namespace clfuse::litert::abi
