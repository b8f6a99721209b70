#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace clfuse {

// A 128-bit XXH3 hash: wide enough to stand for its content, and the same in every process.
struct Digest {
  uint64_t high = 0;
  uint64_t low = 0;

  friend auto operator<=>(const Digest&, const Digest&) = default;
};

Digest Hash(const void* data, size_t bytes);
inline Digest Hash(std::string_view text) { return Hash(text.data(), text.size()); }

// 32 lower-case hexadecimal digits.
std::string ToHex(const Digest& digest);

}  // namespace clfuse
