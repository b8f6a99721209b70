#include "tools/data/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <variant>

#include "support/error.hpp"
#include "tools/data/file.hpp"
#include "tools/data/image.hpp"
#include "tools/data/npy.hpp"

namespace clfuse::tools {
namespace {

// A decoded file, or the bytes of a raw one.
using Content = std::variant<std::string, NumpyArray, Image>;

std::string ListNames(const std::vector<Tensor>& tensors) {
  std::string list;
  for (const Tensor& tensor : tensors) list += fmt::format("{}'{}'", list.empty() ? "" : ", ", tensor.name);
  return list;
}

// The file for each of the model's inputs or outputs, as `role` says.
std::vector<std::string> AssignFiles(const std::vector<Tensor>& tensors,
                                     const std::vector<std::string>& files, std::string_view role) {
  std::vector<std::string> assigned(tensors.size()), unnamed;
  for (const std::string& file : files) {
    const auto named = std::ranges::find_if(
        tensors, [&](const Tensor& tensor) { return file.starts_with(tensor.name + "="); });
    if (named != tensors.end()) {
      std::string& slot = assigned[named - tensors.begin()];
      if (!slot.empty()) Fail("{} '{}' is given twice", role, named->name);
      slot = file.substr(named->name.size() + 1);
      if (slot.empty()) Fail("no file follows '{}'", file);
    } else if (const size_t sign = file.find('=');
               sign != std::string::npos && !std::filesystem::exists(file)) {
      Fail("the model has no {} '{}'; it has {}", role, file.substr(0, sign), ListNames(tensors));
    } else {
      unnamed.push_back(file);
    }
  }
  if (role == "output" && unnamed.empty()) return assigned;
  if (files.size() != tensors.size()) {
    Fail("the model needs one file for each of its {}s ({}), and {} came", role, ListNames(tensors),
         files.size());
  }
  auto next = unnamed.begin();
  for (std::string& slot : assigned) {
    if (slot.empty()) slot = *next++;
  }
  return assigned;
}

// Runs `read`, and adds to its failure which file was meant for which tensor.
template <typename Declared, typename Read>
auto Explained(const std::string& path, std::string_view role, const std::string& name,
               const Declared& tensor, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    Fail("{} does not fit {} '{}' ({}): {}", path, role, name, Describe(tensor), error.what());
  }
}

PictureLayout LayoutOf(const DeclaredInput& input) {
  Shape shape = input.tensor.shape;
  for (const auto& [axis, name] : input.free_axes) shape[axis] = 0;
  const std::optional<PictureLayout> layout = PictureLayout::Of(shape);
  if (!layout) Fail("a picture needs an NHWC or NCHW input with 1 to 4 channels");
  return *layout;
}

// A raw file may start with any bytes, so where it could be one, only the extension makes it a picture.
Content Decode(const std::string& path, std::string file, const DeclaredInput& input, bool any_size_is_raw) {
  const std::string extension = ExtensionOf(path);
  const bool may_be_raw = any_size_is_raw || file.size() == input.tensor.Bytes();
  if (extension == ".npy" || (!may_be_raw && file.starts_with("\x93NUMPY"))) return DecodeNpy(file);
  if (extension == ".jpg" || extension == ".jpeg" || extension == ".png" || extension == ".bmp" ||
      (!may_be_raw && IsPicture(file))) {
    return DecodeImage(file, static_cast<int>(input.tensor.shape[LayoutOf(input).channel_axis]));
  }
  return file;
}

Shape WithoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

void RequireShape(const NumpyArray& array, const Tensor& tensor) {
  if (WithoutOnes(array.shape) != WithoutOnes(tensor.shape)) Fail("its shape is {}", Describe(array.shape));
}

void SetArray(Tensor& tensor, NumpyArray array) {
  RequireShape(array, tensor);
  if (array.type.IsFloat()) {
    SetRealValues(tensor, std::move(array.values));
  } else {
    SetStoredValues(tensor, array.values);
  }
}

void SetRaw(Tensor& tensor, std::string file) {
  if (file.size() != tensor.Bytes()) {
    Fail(
        "it is no .npy file and no JPEG, PNG or BMP picture. As a raw file it should have {} bytes, and it "
        "has {}",
        tensor.Bytes(), file.size());
  }
  tensor.bytes = std::move(file);
}

void SetArrayOfSamples(Tensor& input, NumpyArray array, const Scaling& scaling) {
  RequireShape(array, input);
  const bool is_deep = array.type.kind == ElementType::Kind::kUnsigned && array.type.width == 2;
  const double white = is_deep ? UINT16_MAX : UINT8_MAX;
  for (double& value : array.values) {
    if (value < 0 || value > white)
      Fail("to be scaled, it must hold samples from 0 to {}, not {}", white, value);
    value /= white;
  }
  SetSamples(input, array.values, scaling);
}

void SetPicture(Tensor& input, const Image& whole, const PictureLayout& layout, const Scaling& scaling) {
  std::vector<double> fractions(input.Count());
  const size_t height = input.shape[layout.height_axis], width = input.shape[layout.height_axis + 1];
  const Image image = Resize(whole, static_cast<int>(width), static_cast<int>(height));
  const bool interleaved = layout.channel_axis > layout.height_axis;
  const size_t area = height * width;
  for (size_t i = 0; i < fractions.size(); ++i) {
    const size_t at = i % image.pixels.size();  // each item of a batch is the same picture
    fractions[i] = image.pixels[interleaved ? at : at % area * image.channels + at / area] /
                   static_cast<double>(image.white);
  }
  SetSamples(input, fractions, scaling);
}

// Floats are uniform in [-1, 1], quantized values cover their range, and integers are 0 or 1, valid as
// indices.
void FillWithNoise(Tensor& input, uint32_t seed, const Scaling& scaling) {
  std::mt19937 random(seed);
  std::vector<double> values(input.Count());
  for (double& value : values) value = std::ldexp(static_cast<double>(random()), -32);
  const ElementType& type = input.type;
  if (scaling.IsChosen() && (type.IsFloat() || type.is_quantized)) return SetSamples(input, values, scaling);
  const double lowest = type.is_quantized ? type.Lowest() : 0,
               highest = type.is_quantized ? type.Highest() : 1;
  for (double& value : values)
    value = type.IsFloat() ? 2 * value - 1 : lowest + std::floor(value * (highest - lowest + 1));
  SetStoredValues(input, values);
}

void OfferExtents(const Content& content, size_t index, const DeclaredInput& input, FreeAxes& axes) {
  if (const auto* array = std::get_if<NumpyArray>(&content)) axes.Offer(index, array->shape);
  if (const auto* image = std::get_if<Image>(&content)) {
    axes.Offer(index, LayoutOf(input).height_axis, image->height);
    axes.Offer(index, LayoutOf(input).height_axis + 1, image->width);
  }
}

// The scaling is for pictures and frames. Without any, it is for arrays of integers.
bool ScalesArrays(const std::vector<Content>& contents, const InputOptions& options) {
  const auto is_picture = [&](const Content& content) {
    return std::holds_alternative<Image>(content) ||
           (std::holds_alternative<std::string>(content) && options.convert_frame);
  };
  if (!options.scaling.IsChosen() || std::ranges::any_of(contents, is_picture)) return false;
  const auto holds_samples = [](const Content& content) {
    return std::holds_alternative<NumpyArray>(content) && !std::get<NumpyArray>(content).type.IsFloat();
  };
  if (std::ranges::none_of(contents, holds_samples)) {
    Fail(
        "--range, --mean, --std and --bgr need a picture, or a .npy file of integer samples. Floats and raw "
        "files are the model's input as they are");
  }
  return true;
}

}  // namespace

std::vector<Tensor> ReadInputs(const std::vector<DeclaredInput>& declared, const InputOptions& options) {
  FreeAxes axes(declared, options.shapes, options.batch);
  if (options.files.empty()) {
    std::vector<Tensor> inputs = std::move(axes).Finish();
    for (uint32_t i = 0; i < inputs.size(); ++i) FillWithNoise(inputs[i], options.seed + i, options.scaling);
    return inputs;
  }

  std::vector<Tensor> inputs;
  for (const DeclaredInput& input : declared) inputs.push_back(input.tensor);
  const std::vector<std::string> paths = AssignFiles(inputs, options.files, "input");
  std::vector<Content> contents;
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::string file = ReadFile(paths[i]);
    // With free axes, a raw file's size is not yet known.
    const bool may_be_raw =
        options.convert_frame || (!declared[i].free_axes.empty() && ExtensionOf(paths[i]) == ".bin");
    contents.push_back(Explained(paths[i], "input", inputs[i].name, declared[i],
                                 [&] { return Decode(paths[i], std::move(file), declared[i], may_be_raw); }));
    OfferExtents(contents[i], i, declared[i], axes);
  }

  inputs = std::move(axes).Finish();
  const bool scales_arrays = ScalesArrays(contents, options);
  for (size_t i = 0; i < inputs.size(); ++i) {
    Explained(paths[i], "input", inputs[i].name, inputs[i], [&] {
      if (const auto* image = std::get_if<Image>(&contents[i]))
        return SetPicture(inputs[i], *image, LayoutOf(declared[i]), options.scaling);
      if (auto* array = std::get_if<NumpyArray>(&contents[i])) {
        if (!scales_arrays || array->type.IsFloat()) return SetArray(inputs[i], std::move(*array));
        return SetArrayOfSamples(inputs[i], std::move(*array), options.scaling);
      }
      auto& file = std::get<std::string>(contents[i]);
      return options.convert_frame ? options.convert_frame(file, inputs[i])
                                   : SetRaw(inputs[i], std::move(file));
    });
  }
  return inputs;
}

std::vector<std::optional<Tensor>> ReadExpected(const std::vector<Tensor>& outputs,
                                                const std::vector<std::string>& files) {
  const std::vector<std::string> paths = AssignFiles(outputs, files, "output");
  std::vector<std::optional<Tensor>> expected(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (paths[i].empty()) continue;
    std::string file = ReadFile(paths[i]);
    Tensor& tensor = expected[i].emplace(outputs[i]);
    Explained(paths[i], "output", tensor.name, tensor, [&] {
      ExtensionOf(paths[i]) == ".npy" ? SetArray(tensor, DecodeNpy(file)) : SetRaw(tensor, std::move(file));
    });
  }
  return expected;
}

}  // namespace clfuse::tools
