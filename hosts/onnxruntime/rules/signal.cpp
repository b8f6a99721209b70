#include "hosts/onnxruntime/rules.hpp"
#include "ops/fourier.hpp"
#include "ops/movement.hpp"

namespace clfuse::ort {
namespace {

Value DftRule(const Node& n) {
  const int64_t axis = n.Version() < 20 ? n.Int("axis", 1) : n.Has(2) ? n.KnownInt(2) : -2;
  const ops::DftOptions options = {n.Has(1) ? std::optional(n.KnownInt(1)) : std::nullopt, n.Flag("inverse"),
                                   n.Flag("onesided")};
  return Dft(n.b, n.Input(0), axis, options, n.Result());
}

Value Stft(const Node& n) {
  const Value signal = n.Narrow(0).Rank() == 2 ? Unsqueeze(n.b, n.Input(0), {2}) : n.Input(0);
  const Value frames =
      Frames(n.b, signal, n.Has(3) ? n.KnownInt(3) : n.Narrow(2).Count(), n.KnownInt(1), n.Optional(2));
  return Dft(n.b, frames, 2, {.one_sided = n.Flag("onesided", true)}, n.Result());
}

Rule WindowRule(std::string_view type, const std::vector<double>& coefficients) {
  const auto lower = [coefficients](const Node& n) {
    return CosineWindow(n.b, n.KnownInt(0), coefficients, n.Flag("periodic", true), n.Result());
  };
  return {type, lower, {0}};
}

Value MelWeightMatrix(const Node& n) {
  const auto hertz = [&](size_t input) {
    n.Narrow(input).RequireCount(1);
    return n.KnownFloats(input)[0];
  };
  return MelWeights(n.b, {n.KnownInt(0), n.KnownInt(1), n.KnownInt(2), hertz(3), hertz(4)}, n.Result());
}

}  // namespace

Rules SignalRules() {
  return {
      {"DFT", DftRule, {1, 2}},
      {"STFT", Stft, {1, 3}},
      WindowRule("BlackmanWindow", {0.42, -0.5, 0.08}),
      WindowRule("HammingWindow", {25.0 / 46, -21.0 / 46}),
      WindowRule("HannWindow", {0.5, -0.5}),
      {"MelWeightMatrix", MelWeightMatrix, {0, 1, 2, 3, 4}},
  };
}

}  // namespace clfuse::ort
