// ONNX Runtime and LiteRT, which the command finds where pip has put them. LiteRT's wheel exports no C API,
// so both run in a Python process.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tools/hosts/open.hpp"

namespace clfuse::tools {

// `host` is kOnnxRuntime or kLiteRt.
std::unique_ptr<Model> OpenInPython(const Host& host, const Source& source);

// Throws, saying what to install, unless both the host and our library for it are there.
std::string VersionInPython(const Host& host);

// Writes the .tflite models of a MediaPipe bundle into `folder`. Returns the name and the file of each.
std::vector<std::pair<std::string, std::string>> UnpackBundle(const std::string& path,
                                                              const std::filesystem::path& folder);

}  // namespace clfuse::tools
