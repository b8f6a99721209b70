#include "tools/hosts/armnn/tflite_file.hpp"

#include <flatbuffers/flatbuffers.h>

#include <algorithm>
#include <set>

#include "support/error.hpp"

namespace clfuse::tools {
namespace {

// The numbers of fields and of operators, in TensorFlow Lite's schema.
enum Field : uint8_t {
  kModelCodes = 1,
  kModelSubgraphs = 2,
  kCodeOld = 0,
  kCodeCustomName = 1,
  kCodeNew = 3,
  kSubgraphTensors = 0,
  kSubgraphOperators = 3,
  kTensorShape = 0,
  kTensorName = 3,
  kTensorSignature = 7,
  kOperatorCode = 0,
  kOperatorOptions = 4,
};
constexpr int32_t kSequenceLstm = 44;

// An option that the parser never reads. It matters if it is not zero, which its lowest byte tells.
struct IgnoredOption {
  int32_t code;
  uint8_t field;
  std::string_view what;
};

constexpr IgnoredOption kIgnoredOptions[] = {
    {9, 1, "the shuffled weights of FULLY_CONNECTED"},
    {11, 0, "the activation of L2_NORMALIZATION"},
    {23, 3, "half_pixel_centers of RESIZE_BILINEAR"},
    {36, 1, "batch_dims of GATHER"},
    {45, 5, "the offset of STRIDED_SLICE"},
    {67, 3, "the activation of TRANSPOSE_CONV"},
    {97, 0, "align_corners of RESIZE_NEAREST_NEIGHBOR"},
    {97, 1, "half_pixel_centers of RESIZE_NEAREST_NEIGHBOR"},
};

// A table of a FlatBuffer without its schema, verified as it is read. What is absent or damaged is empty.
class FlatTable {
 public:
  static FlatTable RootOf(const std::string& file) {
    return {file, flatbuffers::GetRoot<flatbuffers::Table>(file.data())};
  }

  template <typename Scalar>
  Scalar Number(uint8_t field) const {
    const auto offset = flatbuffers::FieldIndexToOffset(field);
    const bool is_whole =
        table_ != nullptr && table_->VerifyField<Scalar>(Verifier(), offset, sizeof(Scalar));
    return is_whole ? table_->GetField<Scalar>(offset, 0) : 0;
  }

  FlatTable Table(uint8_t field) const { return {*file_, Pointer<flatbuffers::Table>(field)}; }

  std::vector<FlatTable> Tables(uint8_t field) const {
    std::vector<FlatTable> tables;
    if (const auto* list = List<flatbuffers::Offset<flatbuffers::Table>>(field)) {
      for (const flatbuffers::Table* table : *list) tables.push_back({*file_, table});
    }
    return tables;
  }

  template <typename Element>
  std::span<const Element> Elements(uint8_t field) const {
    const auto* list = List<Element>(field);
    return list != nullptr ? std::span(list->data(), list->size()) : std::span<const Element>();
  }

  std::string Text(uint8_t field) const {
    const std::span<const char> letters = Elements<char>(field);
    return {letters.begin(), letters.end()};
  }

 private:
  FlatTable(const std::string& file, const flatbuffers::Table* table) : file_(&file) {
    flatbuffers::Verifier verifier = Verifier();
    if (table != nullptr && table->VerifyTableStart(verifier)) table_ = table;
  }

  flatbuffers::Verifier Verifier() const {
    return {reinterpret_cast<const uint8_t*>(file_->data()), file_->size()};
  }

  template <typename Pointee>
  const Pointee* Pointer(uint8_t field) const {
    const auto offset = flatbuffers::FieldIndexToOffset(field);
    const bool is_whole = table_ != nullptr && table_->VerifyOffset(Verifier(), offset);
    return is_whole ? table_->GetPointer<const Pointee*>(offset) : nullptr;
  }

  template <typename Element>
  const flatbuffers::Vector<Element>* List(uint8_t field) const {
    const auto* list = Pointer<flatbuffers::Vector<Element>>(field);
    return Verifier().VerifyVector(list) ? list : nullptr;
  }

  const std::string* file_;
  const flatbuffers::Table* table_ = nullptr;
};

std::vector<FlatTable> OfMainSubgraph(const std::string& file, Field field) {
  const std::vector<FlatTable> subgraphs = FlatTable::RootOf(file).Tables(kModelSubgraphs);
  return subgraphs.empty() ? subgraphs : subgraphs.front().Tables(field);
}

std::vector<size_t> FreeAxesOfTensor(const FlatTable& tensor) {
  const std::span signature = tensor.Elements<int32_t>(kTensorSignature);
  std::vector<size_t> axes;
  if (signature.size() != tensor.Elements<int32_t>(kTensorShape).size()) return axes;
  for (size_t axis = 0; axis < signature.size(); ++axis) {
    if (signature[axis] < 0) axes.push_back(axis);
  }
  return axes;
}

}  // namespace

TfLiteFile::TfLiteFile(std::string bytes) : bytes_(std::move(bytes)) {
  if (bytes_.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) Fail("Arm NN's parser reads no file of 2 GiB or more");
}

std::vector<std::string> TfLiteFile::Misreadings() const {
  const std::vector<FlatTable> codes = FlatTable::RootOf(bytes_).Tables(kModelCodes);
  std::set<std::string> found;
  for (const FlatTable& op : OfMainSubgraph(bytes_, kSubgraphOperators)) {
    const auto index = op.Number<uint32_t>(kOperatorCode);
    if (index >= codes.size()) continue;
    const int32_t code =
        std::max<int32_t>(codes[index].Number<int8_t>(kCodeOld), codes[index].Number<int32_t>(kCodeNew));
    if (code == kSequenceLstm)
      found.insert("Arm NN's parser leaves the state of UNIDIRECTIONAL_SEQUENCE_LSTM undefined");
    for (const IgnoredOption& option : kIgnoredOptions) {
      if (option.code == code && op.Table(kOperatorOptions).Number<uint8_t>(option.field) != 0)
        found.insert(fmt::format("Arm NN's parser ignores {}", option.what));
    }
  }
  return {found.begin(), found.end()};
}

std::vector<std::string> TfLiteFile::CustomOperators() const {
  std::vector<std::string> names;
  for (const FlatTable& code : FlatTable::RootOf(bytes_).Tables(kModelCodes)) {
    std::string name = code.Text(kCodeCustomName);
    if (!name.empty() && name != "TFLite_Detection_PostProcess") names.push_back(std::move(name));
  }
  return names;
}

std::vector<size_t> TfLiteFile::FreeAxesOf(const std::string& input) const {
  for (const FlatTable& tensor : OfMainSubgraph(bytes_, kSubgraphTensors)) {
    if (tensor.Text(kTensorName) == input) return FreeAxesOfTensor(tensor);
  }
  return {};
}

void TfLiteFile::Resize(const std::vector<Tensor>& inputs) {
  // By their place in the file, since equal shapes may share one.
  std::map<const int32_t*, int32_t> extents;
  std::vector<const int32_t*> inner_batches;
  double growth = 1;
  for (const FlatTable& tensor : OfMainSubgraph(bytes_, kSubgraphTensors)) {
    const std::span shape = tensor.Elements<int32_t>(kTensorShape);
    const auto input = std::ranges::find(inputs, tensor.Text(kTensorName), &Tensor::name);
    for (const size_t axis : FreeAxesOfTensor(tensor)) {
      if (input != inputs.end() && input->shape.size() == shape.size()) {
        extents[&shape[axis]] = static_cast<int32_t>(input->shape[axis]);
        if (axis == 0) growth = static_cast<double>(input->shape[0]) / std::max(shape[0], 1);
      } else if (axis == 0) {
        inner_batches.push_back(shape.data());
      }
    }
  }
  for (const int32_t* batch : inner_batches) extents.emplace(batch, static_cast<int32_t>(*batch * growth));
  for (const auto& [place, extent] : extents) *const_cast<int32_t*>(place) = extent;
}

}  // namespace clfuse::tools
