#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tools/data/file.hpp"
#include "tools/hosts/model.hpp"

namespace clfuse::tools {

// What marks a model argument as the name of a built-in network.
inline constexpr std::string_view kBuiltinPrefix = "builtin:";

// One model that the user named.
struct Source {
  enum class Format : uint8_t { kBuiltin, kArmNn, kTfLite, kOnnx };

  std::string name;
  Format format = Format::kBuiltin;
  std::string path{};
  // Holds the file, if it came out of a bundle.
  std::shared_ptr<const TemporaryFolder> unpacked{};
};

// `argument` is a file, "builtin:NAME", or "FILE.task:MEMBER". A whole .task file gives all of its models.
std::vector<Source> FindModels(const std::string& argument);

struct ModelOptions {
  // A Host's name, or empty for the first that reads the model rightly.
  std::string host;
  // Of a built-in network.
  unsigned batch = 1;
  bool infer_shapes = false;
};

// Warns of what the host misreads.
std::unique_ptr<Model> OpenModel(const Source& source, const ModelOptions& options);

}  // namespace clfuse::tools
