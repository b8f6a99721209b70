#include "tools/hosts/open.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "tools/hosts/armnn/host.hpp"
#include "tools/hosts/python/host.hpp"

namespace clfuse::tools {
namespace {

using Format = Source::Format;

constexpr size_t kHeadBytes = 64;

// MediaPipe pads the start of its archives.
bool IsZip(std::string_view head) { return head.substr(0, 8).find("PK\3\4") != std::string_view::npos; }

Format FormatOf(const std::string& path, std::string_view head) {
  if (head.size() < 8) Fail("{} is not a model: it has only {} bytes", path, head.size());
  if (head.starts_with("version https://git-lfs"))
    Fail("{} is a Git LFS pointer, and not the model itself", path);
  if (head.substr(4, 4) == "TFL3") return Format::kTfLite;
  if (ExtensionOf(path) == ".armnn") return Format::kArmNn;
  // ONNX has no signature. Its writers start with the first field, an integer.
  if (ExtensionOf(path) == ".onnx" || head.starts_with('\x08')) return Format::kOnnx;
  Fail("{} is not a .tflite or .armnn model, nor an .onnx or .task file", path);
}

std::vector<Source> ModelsOfBundle(const std::string& path, const std::string& wanted) {
  const auto folder = std::make_shared<const TemporaryFolder>();
  std::vector<Source> sources;
  std::vector<std::string> members;
  for (const auto& [member, file] : UnpackBundle(path, folder->path())) {
    members.push_back(member);
    if (wanted.empty() || wanted == member || wanted == std::filesystem::path(member).stem())
      sources.push_back({path + ":" + member, Format::kTfLite, file, folder});
  }
  if (members.empty()) Fail("{} is an archive without a .tflite model", path);
  if (sources.empty()) Fail("{} has no model '{}'; it has {}", path, wanted, fmt::join(members, ", "));
  return sources;
}

// Why Arm NN, which has read the model, is not the host for it. Empty if it is.
std::string ObjectionTo(const Outline& outline) {
  if (!outline.misreadings.empty()) return Join(outline.misreadings, ", and ");
  for (const DeclaredInput& input : outline.inputs) {
    if (!input.free_axes.empty() && input.free_axes.rbegin()->first > 0)
      return "Arm NN's parser is made for fixed shapes";
  }
  return "";
}

// Arm NN comes first, so that a command line means what it did before there were other hosts.
std::unique_ptr<Model> OpenTfLite(const Source& source, const ModelOptions& options) {
  if (ArmNnVersion().empty()) return OpenInPython(kLiteRt, source);
  std::unique_ptr<Model> in_armnn;
  std::string objection;
  try {
    in_armnn = OpenInArmNn(source, options);
    objection = ObjectionTo(in_armnn->outline());
    if (objection.empty()) return in_armnn;
  } catch (const Error& error) {
    objection = error.what();
  }
  try {
    std::unique_ptr<Model> in_litert = OpenInPython(kLiteRt, source);
    WarnOnce(fmt::format("using LiteRT, because {}", objection));
    return in_litert;
  } catch (const Error& error) {
    if (!in_armnn) Fail("{}. {}", objection, error.what());
    return in_armnn;
  }
}

std::unique_ptr<Model> OpenInHost(const Source& source, const ModelOptions& options) {
  if (source.format == Format::kTfLite && options.host.empty()) return OpenTfLite(source, options);
  if (source.format == Format::kTfLite && options.host == kLiteRt.name) return OpenInPython(kLiteRt, source);
  const Host& host = source.format == Format::kOnnx ? kOnnxRuntime : kArmNn;
  if (!options.host.empty() && options.host != host.name) {
    Fail("the host {} cannot run {}; {} can", options.host, source.name,
         source.format == Format::kTfLite ? kLiteRt.name : host.name);
  }
  if (source.format == Format::kOnnx) return OpenInPython(host, source);
  try {
    return OpenInArmNn(source, options);
  } catch (const Unsupported& error) {
    Fail("{}. Try LiteRT, with --host litert", error.what());
  }
}

}  // namespace

std::vector<Source> FindModels(const std::string& argument) {
  if (argument.starts_with(kBuiltinPrefix)) return {{argument.substr(kBuiltinPrefix.size())}};
  std::error_code ignored;  // reading the file gives the reason
  const size_t colon = argument.rfind(':');
  const bool names_member = colon != std::string::npos && !std::filesystem::exists(argument, ignored) &&
                            std::filesystem::is_regular_file(argument.substr(0, colon), ignored);
  const std::string path = names_member ? argument.substr(0, colon) : argument;
  const std::string head = ReadHead(path, kHeadBytes);
  if (names_member || IsZip(head))
    return ModelsOfBundle(path, names_member ? argument.substr(colon + 1) : "");
  return {{path, FormatOf(path, head), path}};
}

std::unique_ptr<Model> OpenModel(const Source& source, const ModelOptions& options) {
  std::unique_ptr<Model> model = OpenInHost(source, options);
  for (const std::string& misreading : model->outline().misreadings) {
    WarnOnce(fmt::format("{}, so on every backend {} differs from what LiteRT computes. Use --host litert",
                         misreading, source.name));
  }
  return model;
}

}  // namespace clfuse::tools
