#include "backend/recording_support.hpp"

#include "backend/backend_context.hpp"
#include "backend/depthwise_weights.hpp"
#include "layer_support/lower_subgraph.hpp"

namespace clfuse {
namespace {

struct Records {
  std::shared_ptr<DeclinedList> declined = std::make_shared<DeclinedList>();
  std::shared_ptr<NetworkEdges> edges = std::make_shared<NetworkEdges>();
  size_t outputs = 0;
};

Records& ThreadsRecords() {
  thread_local Records records;
  return records;
}

}  // namespace

bool RecordingSupport::IsLayerSupported(
    const armnn::LayerType& type, const std::vector<armnn::TensorInfo>& infos,
    const armnn::BaseDescriptor& descriptor, const armnn::Optional<armnn::LstmInputParamsInfo>& lstm,
    const armnn::Optional<armnn::QuantizedLstmInputParamsInfo>& quantized_lstm,
    armnn::Optional<std::string&> reason) const {
  std::string why = WhyUnavailable();
  if (type == armnn::LayerType::Output) {
    ++ThreadsRecords().outputs;
    // An output costs nothing, and makes the load tell us of dma-bufs, which must fail it.
    if (!why.empty() && IsAccepted()) return true;
  }
  if (why.empty() && IsNchwDepthwise(type, descriptor)) {
    // It must run here or nowhere. If it cannot be lowered after all, Optimize fails and says why.
    if (HostPermutesForUs()) return true;
    if (!WeightOrderOf(infos.at(2), infos.at(1))) why = kUnknownWeightOrder;
  }
  if (why.empty() && LayerSupport::IsLayerSupported(type, infos, descriptor, lstm, quantized_lstm, why))
    return true;
  RecordDeclined(type, why);
  if (reason.has_value()) reason.value() = why;
  return false;
}

void RecordingSupport::Vet(const ir::Graph& graph) const { RequireSomeDeviceFits(graph); }

void BeginOptimize() { ThreadsRecords() = {}; }

void RecordDeclined(armnn::LayerType type, const std::string& reason) {
  ThreadsRecords().declined->Add({armnn::GetLayerTypeAsCString(type), reason});
}

std::shared_ptr<const DeclinedList> DeclinedOnThisThread() { return ThreadsRecords().declined; }

std::shared_ptr<const NetworkEdges> RecordTaken(const armnn::SubgraphView& view) {
  const Records& records = ThreadsRecords();
  records.edges->Survey(view, records.outputs);
  return records.edges;
}

}  // namespace clfuse
