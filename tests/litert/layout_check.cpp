// Compiles only if our declarations of the host's structs agree with its headers.

#include <tensorflow/lite/builtin_ops.h>
#include <tensorflow/lite/core/c/builtin_op_data.h>

#include "hosts/litert/abi_params.hpp"

// NOLINTBEGIN(bugprone-sizeof-expression): the sizes of pointers are meant.
#define SAME_MEMBER(ours, member, theirs, their_member)                     \
  static_assert(offsetof(ours, member) == offsetof(theirs, their_member) && \
                sizeof(ours::member) == sizeof(theirs::their_member))
#define MEMBER(ours, theirs, member) SAME_MEMBER(ours, member, theirs, member)
#define SAME_VALUE(ours, theirs) static_assert(static_cast<int>(ours) == static_cast<int>(theirs))

namespace clfuse::litert::abi {

static_assert(sizeof(IntArray) == offsetof(TfLiteIntArray, data));
static_assert(sizeof(Array<float>) == offsetof(TfLiteFloatArray, data));

static_assert(sizeof(Tensor) == sizeof(TfLiteTensor));
MEMBER(Tensor, TfLiteTensor, type);
MEMBER(Tensor, TfLiteTensor, data);
MEMBER(Tensor, TfLiteTensor, dims);
MEMBER(Tensor, TfLiteTensor, allocation_type);
MEMBER(Tensor, TfLiteTensor, bytes);
MEMBER(Tensor, TfLiteTensor, name);
MEMBER(Tensor, TfLiteTensor, is_variable);
MEMBER(Tensor, TfLiteTensor, quantization);
MEMBER(Tensor, TfLiteTensor, sparsity);
MEMBER(Tensor, TfLiteTensor, dims_signature);

MEMBER(Quantization, TfLiteQuantization, type);
MEMBER(Quantization, TfLiteQuantization, params);

MEMBER(AffineQuantization, TfLiteAffineQuantization, scale);
MEMBER(AffineQuantization, TfLiteAffineQuantization, zero_point);
MEMBER(AffineQuantization, TfLiteAffineQuantization, quantized_dimension);

MEMBER(Sparsity, TfLiteSparsity, traversal_order);
MEMBER(Sparsity, TfLiteSparsity, block_map);
MEMBER(Sparsity, TfLiteSparsity, dim_metadata);
MEMBER(Sparsity, TfLiteSparsity, dim_metadata_size);

static_assert(sizeof(DimensionMetadata) == sizeof(TfLiteDimensionMetadata));
MEMBER(DimensionMetadata, TfLiteDimensionMetadata, format);
MEMBER(DimensionMetadata, TfLiteDimensionMetadata, dense_size);
MEMBER(DimensionMetadata, TfLiteDimensionMetadata, array_segments);
MEMBER(DimensionMetadata, TfLiteDimensionMetadata, array_indices);

MEMBER(Node, TfLiteNode, inputs);
MEMBER(Node, TfLiteNode, outputs);
MEMBER(Node, TfLiteNode, intermediates);
MEMBER(Node, TfLiteNode, user_data);
MEMBER(Node, TfLiteNode, builtin_data);
MEMBER(Node, TfLiteNode, custom_initial_data);
MEMBER(Node, TfLiteNode, custom_initial_data_size);

static_assert(sizeof(Registration) == sizeof(TfLiteRegistration));
MEMBER(Registration, TfLiteRegistration, init);
MEMBER(Registration, TfLiteRegistration, free);
MEMBER(Registration, TfLiteRegistration, prepare);
MEMBER(Registration, TfLiteRegistration, invoke);
MEMBER(Registration, TfLiteRegistration, builtin_code);
MEMBER(Registration, TfLiteRegistration, custom_name);
MEMBER(Registration, TfLiteRegistration, version);

static_assert(sizeof(Delegate) == sizeof(TfLiteDelegate));
SAME_MEMBER(Delegate, data, TfLiteDelegate, data_);
SAME_MEMBER(Delegate, prepare, TfLiteDelegate, Prepare);
MEMBER(Delegate, TfLiteDelegate, flags);

static_assert(sizeof(DelegateParams) == sizeof(TfLiteDelegateParams));
MEMBER(DelegateParams, TfLiteDelegateParams, nodes_to_replace);
MEMBER(DelegateParams, TfLiteDelegateParams, output_tensors);

static_assert(sizeof(Context) == sizeof(TfLiteContext));
MEMBER(Context, TfLiteContext, tensors_size);
MEMBER(Context, TfLiteContext, tensors);
SAME_MEMBER(Context, get_execution_plan, TfLiteContext, GetExecutionPlan);
SAME_MEMBER(Context, resize_tensor, TfLiteContext, ResizeTensor);
SAME_MEMBER(Context, report_error, TfLiteContext, ReportError);
SAME_MEMBER(Context, get_node, TfLiteContext, GetNodeAndRegistration);
SAME_MEMBER(Context, replace_nodes, TfLiteContext, ReplaceNodeSubsetsWithDelegateKernels);
SAME_MEMBER(Context, get_external_context, TfLiteContext, GetExternalContext);
SAME_MEMBER(Context, preview_partitions, TfLiteContext, PreviewDelegatePartitioning);
SAME_MEMBER(Context, acquire_subgraph, TfLiteContext, AcquireSubgraphContext);
SAME_MEMBER(Context, release_subgraph, TfLiteContext, ReleaseSubgraphContext);

SAME_MEMBER(ConvParams, sliding.padding, TfLiteConvParams, padding);
SAME_MEMBER(ConvParams, sliding.stride_width, TfLiteConvParams, stride_width);
SAME_MEMBER(ConvParams, sliding.stride_height, TfLiteConvParams, stride_height);
MEMBER(ConvParams, TfLiteConvParams, activation);
MEMBER(ConvParams, TfLiteConvParams, dilation_width_factor);
MEMBER(ConvParams, TfLiteConvParams, dilation_height_factor);
SAME_MEMBER(DepthwiseConvParams, sliding.padding, TfLiteDepthwiseConvParams, padding);
SAME_MEMBER(DepthwiseConvParams, sliding.stride_width, TfLiteDepthwiseConvParams, stride_width);
SAME_MEMBER(DepthwiseConvParams, sliding.stride_height, TfLiteDepthwiseConvParams, stride_height);
MEMBER(DepthwiseConvParams, TfLiteDepthwiseConvParams, activation);
MEMBER(DepthwiseConvParams, TfLiteDepthwiseConvParams, dilation_width_factor);
MEMBER(DepthwiseConvParams, TfLiteDepthwiseConvParams, dilation_height_factor);
SAME_MEMBER(TransposeConvParams, sliding.padding, TfLiteTransposeConvParams, padding);
SAME_MEMBER(TransposeConvParams, sliding.stride_width, TfLiteTransposeConvParams, stride_width);
SAME_MEMBER(TransposeConvParams, sliding.stride_height, TfLiteTransposeConvParams, stride_height);
MEMBER(TransposeConvParams, TfLiteTransposeConvParams, activation);
SAME_MEMBER(Conv3DParams, sliding.padding, TfLiteConv3DParams, padding);
SAME_MEMBER(Conv3DParams, sliding.stride_width, TfLiteConv3DParams, stride_width);
SAME_MEMBER(Conv3DParams, sliding.stride_height, TfLiteConv3DParams, stride_height);
MEMBER(Conv3DParams, TfLiteConv3DParams, stride_depth);
MEMBER(Conv3DParams, TfLiteConv3DParams, activation);
MEMBER(Conv3DParams, TfLiteConv3DParams, dilation_depth_factor);
MEMBER(Conv3DParams, TfLiteConv3DParams, dilation_width_factor);
MEMBER(Conv3DParams, TfLiteConv3DParams, dilation_height_factor);
SAME_MEMBER(PoolParams, sliding.padding, TfLitePoolParams, padding);
SAME_MEMBER(PoolParams, sliding.stride_width, TfLitePoolParams, stride_width);
SAME_MEMBER(PoolParams, sliding.stride_height, TfLitePoolParams, stride_height);
MEMBER(PoolParams, TfLitePoolParams, filter_width);
MEMBER(PoolParams, TfLitePoolParams, filter_height);
MEMBER(PoolParams, TfLitePoolParams, activation);
MEMBER(FullyConnectedParams, TfLiteFullyConnectedParams, activation);
MEMBER(FullyConnectedParams, TfLiteFullyConnectedParams, weights_format);
MEMBER(FullyConnectedParams, TfLiteFullyConnectedParams, keep_num_dims);
MEMBER(BatchMatMulParams, TfLiteBatchMatMulParams, adj_x);
MEMBER(BatchMatMulParams, TfLiteBatchMatMulParams, adj_y);
MEMBER(ConcatenationParams, TfLiteConcatenationParams, axis);
MEMBER(ConcatenationParams, TfLiteConcatenationParams, activation);
MEMBER(LocalResponseNormParams, TfLiteLocalResponseNormParams, radius);
MEMBER(LocalResponseNormParams, TfLiteLocalResponseNormParams, bias);
MEMBER(LocalResponseNormParams, TfLiteLocalResponseNormParams, alpha);
MEMBER(LocalResponseNormParams, TfLiteLocalResponseNormParams, beta);
MEMBER(ResizeBilinearParams, TfLiteResizeBilinearParams, align_corners);
MEMBER(ResizeBilinearParams, TfLiteResizeBilinearParams, half_pixel_centers);
MEMBER(ResizeBilinearParams, TfLiteResizeNearestNeighborParams, align_corners);
MEMBER(ResizeBilinearParams, TfLiteResizeNearestNeighborParams, half_pixel_centers);
MEMBER(ReshapeParams, TfLiteReshapeParams, shape);
MEMBER(ReshapeParams, TfLiteReshapeParams, num_dimensions);
SAME_MEMBER(ReshapeParams, shape, TfLiteSqueezeParams, squeeze_dims);
SAME_MEMBER(ReshapeParams, num_dimensions, TfLiteSqueezeParams, num_squeeze_dims);
MEMBER(GatherParams, TfLiteGatherParams, axis);
MEMBER(GatherParams, TfLiteGatherParams, batch_dims);
MEMBER(StridedSliceParams, TfLiteStridedSliceParams, begin_mask);
MEMBER(StridedSliceParams, TfLiteStridedSliceParams, end_mask);
MEMBER(StridedSliceParams, TfLiteStridedSliceParams, ellipsis_mask);
MEMBER(StridedSliceParams, TfLiteStridedSliceParams, new_axis_mask);
MEMBER(StridedSliceParams, TfLiteStridedSliceParams, shrink_axis_mask);
MEMBER(StridedSliceParams, TfLiteStridedSliceParams, offset);
MEMBER(PackParams, TfLitePackParams, axis);
MEMBER(PackParams, TfLiteUnpackParams, axis);
MEMBER(ReverseSequenceParams, TfLiteReverseSequenceParams, seq_dim);
MEMBER(ReverseSequenceParams, TfLiteReverseSequenceParams, batch_dim);
MEMBER(CumsumParams, TfLiteCumsumParams, exclusive);
MEMBER(CumsumParams, TfLiteCumsumParams, reverse);
MEMBER(FakeQuantParams, TfLiteFakeQuantParams, min);
MEMBER(FakeQuantParams, TfLiteFakeQuantParams, max);
MEMBER(FakeQuantParams, TfLiteFakeQuantParams, num_bits);
MEMBER(FakeQuantParams, TfLiteFakeQuantParams, narrow_range);
MEMBER(BucketizeParams, TfLiteBucketizeParams, num_boundaries);
MEMBER(BucketizeParams, TfLiteBucketizeParams, boundaries);
MEMBER(SvdfParams, TfLiteSVDFParams, rank);
MEMBER(SvdfParams, TfLiteSVDFParams, activation);
MEMBER(SequenceRnnParams, TfLiteSequenceRNNParams, time_major);
MEMBER(SequenceRnnParams, TfLiteSequenceRNNParams, activation);
MEMBER(SequenceRnnParams, TfLiteBidirectionalSequenceRNNParams, time_major);
MEMBER(SequenceRnnParams, TfLiteBidirectionalSequenceRNNParams, activation);
MEMBER(SequenceRnnParams, TfLiteBidirectionalSequenceRNNParams, merge_outputs);
SAME_MEMBER(LstmParams, cell.activation, TfLiteLSTMParams, activation);
SAME_MEMBER(LstmParams, cell.cell_clip, TfLiteLSTMParams, cell_clip);
SAME_MEMBER(LstmParams, cell.proj_clip, TfLiteLSTMParams, proj_clip);
MEMBER(LstmParams, TfLiteLSTMParams, kernel_type);
SAME_MEMBER(SequenceLstmParams, cell.activation, TfLiteUnidirectionalSequenceLSTMParams, activation);
SAME_MEMBER(SequenceLstmParams, cell.cell_clip, TfLiteUnidirectionalSequenceLSTMParams, cell_clip);
SAME_MEMBER(SequenceLstmParams, cell.proj_clip, TfLiteUnidirectionalSequenceLSTMParams, proj_clip);
MEMBER(SequenceLstmParams, TfLiteUnidirectionalSequenceLSTMParams, time_major);
SAME_MEMBER(BidirectionalLstmParams, cell.activation, TfLiteBidirectionalSequenceLSTMParams, activation);
SAME_MEMBER(BidirectionalLstmParams, cell.cell_clip, TfLiteBidirectionalSequenceLSTMParams, cell_clip);
SAME_MEMBER(BidirectionalLstmParams, cell.proj_clip, TfLiteBidirectionalSequenceLSTMParams, proj_clip);
MEMBER(BidirectionalLstmParams, TfLiteBidirectionalSequenceLSTMParams, merge_outputs);
MEMBER(BidirectionalLstmParams, TfLiteBidirectionalSequenceLSTMParams, time_major);

SAME_VALUE(TensorType::kFloat32, kTfLiteFloat32);
SAME_VALUE(TensorType::kInt32, kTfLiteInt32);
SAME_VALUE(TensorType::kUInt8, kTfLiteUInt8);
SAME_VALUE(TensorType::kInt64, kTfLiteInt64);
SAME_VALUE(TensorType::kBool, kTfLiteBool);
SAME_VALUE(TensorType::kInt16, kTfLiteInt16);
SAME_VALUE(TensorType::kComplex64, kTfLiteComplex64);
SAME_VALUE(TensorType::kInt8, kTfLiteInt8);
SAME_VALUE(TensorType::kFloat16, kTfLiteFloat16);
SAME_VALUE(TensorType::kUInt32, kTfLiteUInt32);
SAME_VALUE(TensorType::kUInt16, kTfLiteUInt16);
SAME_VALUE(TensorType::kInt4, kTfLiteInt4);
SAME_VALUE(Activation::kNone, kTfLiteActNone);
SAME_VALUE(Activation::kRelu, kTfLiteActRelu);
SAME_VALUE(Activation::kReluN1To1, kTfLiteActReluN1To1);
SAME_VALUE(Activation::kRelu6, kTfLiteActRelu6);
SAME_VALUE(Activation::kTanh, kTfLiteActTanh);
SAME_VALUE(Activation::kSigmoid, kTfLiteActSigmoid);
SAME_VALUE(Padding::kSame, kTfLitePaddingSame);
SAME_VALUE(Padding::kValid, kTfLitePaddingValid);
SAME_VALUE(MirrorMode::kReflect, kTfLiteMirrorPaddingReflect);
SAME_VALUE(Status::kError, kTfLiteError);
SAME_VALUE(Allocation::kConstant, kTfLiteMmapRo);
SAME_VALUE(QuantizationKind::kAffine, kTfLiteAffineQuantization);
SAME_VALUE(DimensionMetadata::Format::kCompressed, kTfLiteDimSparseCSR);
SAME_VALUE(kAbsentTensor, kTfLiteOptionalTensor);
SAME_VALUE(kCustomCode, kTfLiteBuiltinCustom);
SAME_VALUE(kDelegateCode, kTfLiteBuiltinDelegate);
SAME_VALUE(kCpuBackendContext, kTfLiteCpuBackendContext);
SAME_VALUE(kAllowDynamicTensors, kTfLiteDelegateFlagsAllowDynamicTensors);

}  // namespace clfuse::litert::abi
// NOLINTEND(bugprone-sizeof-expression)
