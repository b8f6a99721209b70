#pragma once

#include <concepts>
#include <type_traits>

namespace clfuse {

// For a dividend that is not negative and a positive divisor.
template <std::integral T>
constexpr T CeilDiv(T dividend, std::type_identity_t<T> divisor) {
  return (dividend + divisor - 1) / divisor;
}

template <std::integral T>
constexpr T RoundUp(T value, std::type_identity_t<T> step) {
  return CeilDiv(value, step) * step;
}

}  // namespace clfuse
