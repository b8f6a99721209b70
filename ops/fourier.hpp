#pragma once

#include "ops/builder.hpp"

// Signal processing. The last axis of a signal holds its real part, or that and the imaginary part.
namespace clfuse::ops {

struct DftOptions {
  // The signal is cut or padded with zeros to this. Without it, its own, or that of the real signal whose
  // one side it is.
  std::optional<int64_t> length{};
  bool inverse = false;
  // Forwards, gives only the frequencies up to half the length. Backwards, takes those and gives a real
  // signal.
  bool one_sided = false;
};

// As a matrix product, or for a long transform as two with about the root of its length each. The length is
// at most 32768.
Value Dft(Builder& builder, const Value& signal, int64_t axis, const DftOptions& options, const Type& result);

// [batch, frames, length, parts] from [batch, samples, parts], each frame times the window if there is one.
Value Frames(Builder& builder, const Value& signal, int64_t length, int64_t step,
             const std::optional<Value>& window);

// The sum of coefficients[k] * cos(2 pi k n / period), where the period is `size`, or one less if symmetric.
Value CosineWindow(Builder& builder, int64_t size, const std::vector<double>& coefficients, bool periodic,
                   const Type& result);

struct MelBands {
  int64_t count = 0;
  int64_t dft_length = 0;
  int64_t sample_rate = 0;
  float lowest_hertz = 0;
  float highest_hertz = 0;
};

// [dft_length / 2 + 1, count]: triangular filters whose corners lie on whole frequencies of the DFT.
Value MelWeights(Builder& builder, const MelBands& bands, const Type& result);

}  // namespace clfuse::ops
