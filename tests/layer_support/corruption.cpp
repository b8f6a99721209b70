#include "tests/layer_support/corruption.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <armnn/Descriptors.hpp>
#include <functional>
#include <limits>

#include "tests/harness/data.hpp"

namespace clfuse::test {
namespace {

// Collects fields, and then changes one of them.
class Fields {
 public:
  explicit Fields(std::mt19937& random) : random_(random) {}

  template <typename... T>
  void operator()(T&... fields) {
    (Add(fields), ...);
  }

  bool Empty() const { return changes_.empty(); }

  std::string ChangeOne() {
    const size_t field = random_() % changes_.size();
    return fmt::format("field {} = {}", field, changes_[field]());
  }

 private:
  template <typename T>
  T OneOf(std::initializer_list<T> values) {
    return values.begin()[random_() % values.size()];
  }

  template <typename T>
  void Add(T& field) {
    changes_.emplace_back([this, &field] {
      using Float = std::numeric_limits<float>;
      if constexpr (std::is_same_v<T, bool>) {
        field = !field;
      } else if constexpr (std::is_enum_v<T>) {
        field = static_cast<T>(random_() % 13);
      } else if constexpr (std::is_floating_point_v<T>) {
        field =
            OneOf({0.0F, -1.0F, Float::denorm_min(), Float::max(), Float::infinity(), Float::quiet_NaN()});
      } else {
        const int64_t near =
            OneOf<int64_t>({0, 0, 3, field, field, 1 << 15, 1 << 24, 1 << 29, 1 << 30, INT32_MIN});
        field = static_cast<T>(near + OneOf({-1, 0, 1}));
      }
      return std::to_string(
          static_cast<std::conditional_t<std::is_floating_point_v<T>, double, int64_t>>(field));
    });
  }

  template <typename T>
  void Add(std::pair<T, T>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <typename T>
  void Add(std::vector<T>& list) {
    for (T& element : list) Add(element);
    changes_.emplace_back([this, &list] {
      list.resize(random_() % 7, list.empty() ? T() : T(list.back()));
      return fmt::format("{} entries", list.size());
    });
  }

  std::mt19937& random_;
  std::vector<std::function<std::string()>> changes_;
};

template <typename Descriptor>
void ListWindow(Descriptor& d, Fields& list) {
  list(d.m_PadLeft, d.m_PadRight, d.m_PadTop, d.m_PadBottom, d.m_StrideX, d.m_StrideY, d.m_DataLayout);
  if constexpr (requires { d.m_StrideZ; }) list(d.m_PadFront, d.m_PadBack, d.m_StrideZ);
  if constexpr (requires { d.m_BiasEnabled; }) list(d.m_BiasEnabled);
  if constexpr (requires { d.m_DilationX; }) list(d.m_DilationX, d.m_DilationY);
  if constexpr (requires { d.m_DilationZ; }) list(d.m_DilationZ);
  if constexpr (requires { d.m_PoolDepth; }) list(d.m_PoolDepth);
  if constexpr (requires { d.m_PoolType; })
    list(d.m_PoolType, d.m_PoolWidth, d.m_PoolHeight, d.m_OutputShapeRounding, d.m_PaddingMethod);
}

template <typename Descriptor>
void ListLstm(Descriptor& d, Fields& list) {
  list(d.m_CifgEnabled, d.m_PeepholeEnabled, d.m_ProjectionEnabled, d.m_LayerNormEnabled,
       d.m_InputIntermediateScale, d.m_CellIntermediateScale, d.m_HiddenStateZeroPoint, d.m_HiddenStateScale);
  if constexpr (requires { d.m_CellClip; }) {
    list(d.m_CellClip, d.m_ProjectionClip);
  } else {
    list(d.m_ActivationFunc, d.m_ClippingThresCell, d.m_ClippingThresProj, d.m_TimeMajor);
  }
}

// A layer's descriptor, which Arm NN hands out only as a constant.
class DescriptorOf {
 public:
  explicit DescriptorOf(armnn::IConnectableLayer& layer) : descriptor_(&Writable(layer.GetParameters())) {}

  template <typename T>
  static T& Writable(const T& part) {
    return const_cast<T&>(part);  // NOLINT(*-const-cast)
  }

  template <typename... Descriptor>
  void If(const auto& visit) const {
    const auto offer = [&](auto* typed) {
      if (typed != nullptr) visit(*typed);
    };
    (offer(dynamic_cast<Descriptor*>(descriptor_)), ...);
  }

 private:
  armnn::BaseDescriptor* descriptor_;
};

void ListFields(const DescriptorOf& is, Fields& list) {
  using namespace armnn;  // NOLINT(*-using-namespace)
  is.If<Convolution2dDescriptor, Convolution3dDescriptor, DepthwiseConvolution2dDescriptor,
        TransposeConvolution2dDescriptor, Pooling2dDescriptor, Pooling3dDescriptor>(
      [&](auto& d) { ListWindow(d, list); });
  is.If<LstmDescriptor, QLstmDescriptor>([&](auto& d) { ListLstm(d, list); });
  is.If<ComparisonDescriptor, ElementwiseBinaryDescriptor, ElementwiseUnaryDescriptor,
        LogicalBinaryDescriptor>([&](auto& d) { list(d.m_Operation); });
  is.If<ArgMinMaxDescriptor, ChannelShuffleDescriptor, GatherDescriptor, MeanDescriptor, SoftmaxDescriptor,
        StackDescriptor>([&](auto& d) { list(d.m_Axis); });
  is.If<BatchNormalizationDescriptor, InstanceNormalizationDescriptor, L2NormalizationDescriptor>(
      [&](auto& d) { list(d.m_Eps, d.m_DataLayout); });
  is.If<OriginsDescriptor, ViewsDescriptor>([&](auto& d) {
    for (uint32_t view = 0; view < d.GetNumViews(); ++view) {
      for (uint32_t axis = 0; axis < d.GetNumDimensions(); ++axis) {
        list(DescriptorOf::Writable(d.GetViewOrigin(view)[axis]));
        if constexpr (requires { d.GetViewSizes(view); })
          list(DescriptorOf::Writable(d.GetViewSizes(view)[axis]));
      }
    }
  });
  is.If<ActivationDescriptor>([&](auto& d) { list(d.m_Function, d.m_A, d.m_B); });
  is.If<ArgMinMaxDescriptor>([&](auto& d) { list(d.m_Function); });
  is.If<BatchMatMulDescriptor>([&](auto& d) {
    list(d.m_TransposeX, d.m_TransposeY, d.m_AdjointX, d.m_AdjointY, d.m_DataLayoutX, d.m_DataLayoutY);
  });
  is.If<BatchToSpaceNdDescriptor>([&](auto& d) { list(d.m_BlockShape, d.m_Crops, d.m_DataLayout); });
  is.If<ChannelShuffleDescriptor>([&](auto& d) { list(d.m_NumGroups); });
  is.If<DetectionPostProcessDescriptor>([&](auto& d) {
    list(d.m_MaxDetections, d.m_MaxClassesPerDetection, d.m_DetectionsPerClass, d.m_NmsScoreThreshold,
         d.m_NmsIouThreshold, d.m_NumClasses, d.m_UseRegularNms, d.m_ScaleX, d.m_ScaleH);
  });
  is.If<FillDescriptor>([&](auto& d) { list(d.m_Value); });
  is.If<FullyConnectedDescriptor>([&](auto& d) { list(d.m_BiasEnabled, d.m_TransposeWeightMatrix); });
  is.If<NormalizationDescriptor>([&](auto& d) {
    list(d.m_NormChannelType, d.m_NormMethodType, d.m_NormSize, d.m_Alpha, d.m_Beta, d.m_K, d.m_DataLayout);
  });
  is.If<PadDescriptor>([&](auto& d) { list(d.m_PadList, d.m_PadValue, d.m_PaddingMode); });
  is.If<ReduceDescriptor>([&](auto& d) { list(d.m_vAxis, d.m_ReduceOperation); });
  is.If<ResizeDescriptor>([&](auto& d) {
    list(d.m_TargetWidth, d.m_TargetHeight, d.m_Method, d.m_DataLayout, d.m_AlignCorners,
         d.m_HalfPixelCenters);
  });
  is.If<SliceDescriptor>([&](auto& d) { list(d.m_Begin, d.m_Size); });
  is.If<SoftmaxDescriptor>([&](auto& d) { list(d.m_Beta); });
  is.If<SpaceToBatchNdDescriptor>([&](auto& d) { list(d.m_BlockShape, d.m_PadList, d.m_DataLayout); });
  is.If<SpaceToDepthDescriptor>([&](auto& d) { list(d.m_BlockSize, d.m_DataLayout); });
  is.If<StridedSliceDescriptor>([&](auto& d) {
    list(d.m_Begin, d.m_End, d.m_Stride, d.m_BeginMask, d.m_EndMask, d.m_ShrinkAxisMask, d.m_EllipsisMask,
         d.m_NewAxisMask);
  });
  is.If<TileDescriptor>([&](auto& d) { list(d.m_Multiples); });
}

std::string CorruptTensor(armnn::IOutputSlot& slot, std::mt19937& random) {
  armnn::TensorInfo info = slot.GetTensorInfo();
  Extents shape = ExtentsOf(info);
  armnn::DataType type = info.GetDataType();
  std::vector<float> scales = info.GetQuantizationScales();
  int32_t zero_point = info.GetQuantizationOffset();
  Fields fields(random);
  fields(shape, type, scales, zero_point);
  std::string change = fields.ChangeOne();

  // Arm NN itself refuses other ranks.
  shape.resize(std::clamp<size_t>(shape.size(), 1, armnn::MaxNumOfTensorDimensions), 1);
  info = WithShape(info, shape);
  info.SetDataType(type);
  info.SetQuantizationScales(scales);
  info.SetQuantizationOffset(zero_point);
  slot.SetTensorInfo(info);
  return change;
}

}  // namespace

std::string Corrupt(armnn::IConnectableLayer& layer, std::mt19937& random) {
  Fields fields(random);
  ListFields(DescriptorOf(layer), fields);
  if (!fields.Empty() && random() % 3 != 0) return "descriptor " + fields.ChangeOne();

  const unsigned inputs = layer.GetNumInputSlots();
  const auto slot = static_cast<unsigned>(random() % (inputs + layer.GetNumOutputSlots()));
  return fmt::format("tensor {} {}", slot,
                     CorruptTensor(slot < inputs ? *layer.GetInputSlot(slot).GetConnection()
                                                 : layer.GetOutputSlot(slot - inputs),
                                   random));
}

}  // namespace clfuse::test
