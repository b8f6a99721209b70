#include <unistd.h>

#include "support/error.hpp"
#include "support/log.hpp"
#include "tools/hosts/python/host.hpp"
#include "tools/hosts/python/worker.hpp"

namespace clfuse::tools {
namespace {

Json RequestTo(const Host& host, std::string_view verb) {
  const std::filesystem::path library =
      ProgramFolder() / (&host == &kLiteRt ? "libclfuse_delegate.so" : "libonnxruntime_ep_clfuse.so");
  if (!std::filesystem::exists(library))
    Fail("{} cannot use clfuse, because {} was not built", host.title, library.string());
  return {{"verb", verb}, {"host", host.name}, {"library", library.string()}};
}

// As the bytes' numbers, since a path need not be UTF-8.
Json PathJson(const std::string& path) { return std::vector<uint8_t>(path.begin(), path.end()); }

// The commands steer the plugin through these, and they change between loads.
Json OurVariables() {
  Json variables = Json::array();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("CLFUSE_")) variables.push_back(PathJson(*entry));
  }
  return variables;
}

Json OptionsFor(const Target& target) {
  Json options{{"TuningLevel", std::to_string(target.tuning_level)}};
  if (!target.tuning_file.empty()) options["TuningFile"] = target.tuning_file;
  if (target.fp16) options["Precision"] = "half";
  if (target.fast_math) options["FastMathEnabled"] = "true";
  if (target.profile) options["KernelProfilingEnabled"] = "true";
  return options;
}

Outline OutlineFrom(const Json& fields) {
  Outline outline{.computes_in_halves = fields["halves"]};
  for (const Json& input : fields["inputs"])
    outline.inputs.push_back({TensorFrom(input), input["free_axes"]});
  for (const Json& fields_of_layer : fields["layers"]) {
    ModelLayer& layer =
        outline.layers.emplace_back(ModelLayer{fields_of_layer["name"], fields_of_layer["type"]});
    for (const Json& read : fields_of_layer["reads"]) layer.reads.push_back({read[0], read[1]});
    for (const Json& result : fields_of_layer["results"])
      layer.results.push_back({result["quantized"], result["output"]});
  }
  return outline;
}

class PythonRunner : public Runner {
 public:
  PythonRunner(Worker& worker, Json load, std::span<const Tensor> inputs)
      : worker_(worker), load_ms_(worker.Ask(std::move(load), inputs).fields["ms"]) {}
  ~PythonRunner() override {
    try {
      worker_.Ask({{"verb", "unload"}});
    } catch (const Error& error) {
      Log(LogLevel::kInfo, "cannot unload: {}", error.what());
    }
  }

  double LoadMilliseconds() const override { return load_ms_; }
  double Run() override { return worker_.Ask({{"verb", "run"}}).fields["ms"]; }
  std::vector<Tensor> Outputs() override { return worker_.Ask({{"verb", "outputs"}}).tensors; }

 private:
  Worker& worker_;
  double load_ms_;
};

class PythonModel : public Model {
 public:
  PythonModel(const Host& host, const Source& source) : Model(source.name, host), source_(source) {
    Json request = RequestTo(host, "open");
    request["path"] = PathJson(source.path);
    request["name"] = source.name;
    outline_ = OutlineFrom(worker_.Ask(std::move(request)).fields);
  }

  bool RunsOnClfuse(const Target& target) const override {
    return target.processor == Target::Processor::kDevice;
  }

  std::string NameOfOther(const Target& /*target*/) const override { return std::string(host().cpu); }

  std::unique_ptr<Runner> Load(std::vector<Tensor> inputs, const Target& target, const Taps& taps) override {
    constexpr const char* kProcessors[] = {"clfuse", "cpu", "reference"};
    Json request{{"verb", "load"},
                 {"on", kProcessors[static_cast<size_t>(target.processor)]},
                 {"options", OptionsFor(target)},
                 {"variables", OurVariables()},
                 {"exposed", Json::array()}};
    for (const auto& [layer, slot] : taps.exposed) request["exposed"].push_back(Json::array({layer, slot}));
    inputs.insert(inputs.end(), taps.fed.begin(), taps.fed.end());
    return std::make_unique<PythonRunner>(worker_, std::move(request), inputs);
  }

 private:
  Source source_;  // keeps an unpacked file
  Worker worker_;
};

}  // namespace

std::unique_ptr<Model> OpenInPython(const Host& host, const Source& source) {
  return std::make_unique<PythonModel>(host, source);
}

std::string VersionInPython(const Host& host) {
  return Worker().Ask(RequestTo(host, "version")).fields["version"];
}

std::vector<std::pair<std::string, std::string>> UnpackBundle(const std::string& path,
                                                              const std::filesystem::path& folder) {
  const Json request{
      {"verb", "unpack"}, {"name", path}, {"path", PathJson(path)}, {"folder", PathJson(folder)}};
  std::vector<std::pair<std::string, std::string>> models;
  const Worker::Reply reply = Worker().Ask(request);
  for (const Json& member : reply.fields["members"])
    models.emplace_back(member, folder / std::to_string(models.size()));
  return models;
}

}  // namespace clfuse::tools
