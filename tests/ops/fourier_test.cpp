#include "ops/fourier.hpp"

#include <complex>
#include <numbers>

#include "tests/ops/fixture.hpp"

namespace clfuse::ops {

TEST_CASE_FIXTURE(Fixture, "a long DFT, which takes two steps, agrees with the definition") {
  constexpr int64_t kLength = 270;
  constexpr int64_t kGiven = 40;
  constexpr int64_t kColumns = 2;
  const Value signal = Noise({kGiven, kColumns, 2});
  const Numbers given = Stored(signal);
  for (const bool inverse : {false, true}) {
    for (const bool one_sided : {false, true}) {
      const bool to_real = inverse && one_sided;
      const Value result = Dft(b, signal, 0, {kLength, inverse, one_sided}, kF32);
      const int64_t frequencies = one_sided && !inverse ? kLength / 2 + 1 : kLength;
      const int64_t parts = to_real ? 1 : 2;
      REQUIRE(result.Extents() == Shape{frequencies, kColumns, parts});
      const Numbers got = Stored(result);
      const double step = (inverse ? 2 : -2) * std::numbers::pi / kLength;
      double worst = 0;
      for (int64_t i = 0; i < std::ssize(got); ++i) {
        const int64_t frequency = i / parts / kColumns;
        std::complex<double> sum;
        for (int64_t n = 0; n < kGiven; ++n) {
          const int64_t at = 2 * (n * kColumns + i / parts % kColumns);
          sum += std::complex(given[at], given[at + 1]) *
                 std::polar(to_real && n > 0 ? 2.0 : 1.0, step * static_cast<double>(frequency * n));
        }
        const double exact = i % parts == 0 ? sum.real() : sum.imag();
        worst = std::max(worst, std::abs(got[i] * (inverse ? kLength : 1) - exact));
      }
      CHECK(worst < 1e-4);
    }
  }
}

}  // namespace clfuse::ops
