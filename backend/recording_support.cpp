#include "backend/recording_support.hpp"

#include "backend/backend_context.hpp"
#include "support/log.hpp"

namespace clfuse {
namespace {

std::shared_ptr<DeclinedList>& ThreadsList() {
  thread_local auto list = std::make_shared<DeclinedList>();
  return list;
}

}  // namespace

bool RecordingSupport::IsLayerSupported(
    const armnn::LayerType& type, const std::vector<armnn::TensorInfo>& infos,
    const armnn::BaseDescriptor& descriptor, const armnn::Optional<armnn::LstmInputParamsInfo>& lstm,
    const armnn::Optional<armnn::QuantizedLstmInputParamsInfo>& quantized_lstm,
    armnn::Optional<std::string&> reason) const {
  std::string why = WhyUnavailable();
  if (why.empty()) {
    // If it cannot be lowered after all, Optimize fails and says why.
    if (CannotFallBack(type, descriptor)) return true;
    if (LayerSupport::IsLayerSupported(type, infos, descriptor, lstm, quantized_lstm, why)) return true;
  }
  RecordDeclined(type, why);
  if (reason.has_value()) reason.value() = why;
  return false;
}

bool CannotFallBack(armnn::LayerType type, const armnn::BaseDescriptor& descriptor) {
  return type == armnn::LayerType::DepthwiseConvolution2d &&
         static_cast<const armnn::DepthwiseConvolution2dDescriptor&>(descriptor).m_DataLayout ==
             armnn::DataLayout::NCHW;
}

void BeginDeclinedList() { ThreadsList() = std::make_shared<DeclinedList>(); }

void RecordDeclined(armnn::LayerType type, const std::string& reason) {
  Log(LogLevel::kInfo, "declined {}: {}", armnn::GetLayerTypeAsCString(type), reason);
  ThreadsList()->Add({armnn::GetLayerTypeAsCString(type), reason});
}

std::shared_ptr<const DeclinedList> DeclinedOnThisThread() { return ThreadsList(); }

}  // namespace clfuse
