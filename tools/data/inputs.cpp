#include "tools/data/inputs.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "tools/data/file.hpp"
#include "tools/data/frame.hpp"
#include "tools/data/image.hpp"
#include "tools/data/npy.hpp"

namespace clfuse::tools {
namespace {

std::vector<size_t> WithoutOnes(std::vector<size_t> shape) {
  std::erase(shape, 1);
  return shape;
}

void ReadArray(std::string_view file, Tensor& input) {
  NumpyArray array = DecodeNpy(file);
  if (WithoutOnes(array.shape) != WithoutOnes(ShapeOf(input.info)))
    Fail("its shape is {}", Describe(array.shape));
  if (array.is_float) {
    SetRealValues(input, std::move(array.values));
  } else {
    SetStoredValues(input, array.values);
  }
}

struct Range {
  double black;
  double white;
  // Whether these are stored values, and not the numbers that they stand for.
  bool as_bytes = false;
};

Range RangeOf(const InputOptions& options, const armnn::TensorInfo& input) {
  if (options.range) return {options.range->first, options.range->second};
  if (input.GetNumBytes() != input.GetNumElements()) return {-1, 1};
  return input.GetDataType() == armnn::DataType::QAsymmU8 ? Range{0, 255, true} : Range{-128, 127, true};
}

void ReadFrame(std::string_view file, const InputOptions& options, const Target& target, Tensor& input) {
  const Range range = RangeOf(options, input.info);
  const auto real = [&](double value) {
    return range.as_bytes ? (value - input.info.GetQuantizationOffset()) * input.info.GetQuantizationScale()
                          : value;
  };
  ConvertFrame(file, ParseFrameFormat(options.frame), real(range.black), real(range.white), target, input);
}

void ReadPicture(std::string_view file, const InputOptions& options, Tensor& input) {
  std::vector<size_t> shape = ShapeOf(input.info);
  if (shape.size() == 3) shape.insert(shape.begin(), 1);
  const bool interleaved = shape.size() == 4 && shape[3] <= 4;
  if (!interleaved && (shape.size() != 4 || shape[1] > 4)) {
    Fail("a picture needs an NHWC or NCHW input with 1 to 4 channels");
  }
  if (!interleaved) std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  const Image image = Resize(DecodeImage(file, static_cast<int>(shape[3])), static_cast<int>(shape[2]),
                             static_cast<int>(shape[1]));

  const auto [black, white, as_bytes] = RangeOf(options, input.info);
  const size_t area = shape[1] * shape[2];
  std::vector<double> values(input.info.GetNumElements());
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t at = i % image.pixels.size();  // each item of a batch is the same picture
    values[i] =
        black + (white - black) * image.pixels[interleaved ? at : at % area * shape[3] + at / area] / 255;
  }
  if (as_bytes) {
    SetStoredValues(input, values);
  } else {
    SetRealValues(input, std::move(values));
  }
}

void ReadInput(const std::string& path, const InputOptions& options, const Target& target, Tensor& input) {
  std::string file = ReadFile(path);
  const std::string extension = ExtensionOf(path);
  try {
    if (extension == ".npy") {
      ReadArray(file, input);
    } else if (extension == ".jpg" || extension == ".jpeg" || extension == ".png" || extension == ".bmp") {
      ReadPicture(file, options, input);
    } else if (!options.frame.empty()) {
      ReadFrame(file, options, target, input);
    } else if (file.size() == input.info.GetNumBytes()) {
      input.bytes = std::move(file);
    } else {
      Fail("as a raw file it should have {} bytes, and it has {}", input.info.GetNumBytes(), file.size());
    }
  } catch (const Error& error) {
    Fail("{} does not fit input '{}' ({}): {}", path, input.name, Describe(input.info), error.what());
  }
}

std::string ListNames(const std::vector<Tensor>& inputs) {
  std::string list;
  for (const Tensor& input : inputs) list += fmt::format("{}'{}'", list.empty() ? "" : ", ", input.name);
  return list;
}

// The file for each input.
std::vector<std::string> AssignFiles(const std::vector<Tensor>& inputs,
                                     const std::vector<std::string>& files) {
  if (files.size() != inputs.size()) {
    Fail("the model needs one file for each of its inputs ({}), and {} came", ListNames(inputs),
         files.size());
  }
  std::vector<std::string> assigned(inputs.size()), unnamed;
  for (const std::string& file : files) {
    const auto named =
        std::ranges::find_if(inputs, [&](const Tensor& input) { return file.starts_with(input.name + "="); });
    if (named != inputs.end()) {
      std::string& slot = assigned[named - inputs.begin()];
      if (!slot.empty()) Fail("input '{}' is given twice", named->name);
      slot = file.substr(named->name.size() + 1);
      if (slot.empty()) Fail("no file follows '{}'", file);
    } else if (const size_t sign = file.find('=');
               sign != std::string::npos && !std::filesystem::exists(file)) {
      Fail("the model has no input '{}'; it has {}", file.substr(0, sign), ListNames(inputs));
    } else {
      unnamed.push_back(file);
    }
  }
  auto next = unnamed.begin();
  for (std::string& slot : assigned) {
    if (slot.empty()) slot = *next++;
  }
  return assigned;
}

}  // namespace

std::vector<Tensor> ReadInputs(std::vector<Tensor> inputs, const InputOptions& options,
                               const Target& target) {
  if (options.files.empty()) {
    for (uint32_t i = 0; i < inputs.size(); ++i) FillWithNoise(inputs[i], options.seed + i);
    return inputs;
  }
  const std::vector<std::string> files = AssignFiles(inputs, options.files);
  for (size_t i = 0; i < inputs.size(); ++i) ReadInput(files[i], options, target, inputs[i]);
  return inputs;
}

}  // namespace clfuse::tools
