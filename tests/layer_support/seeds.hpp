#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <functional>
#include <string>

namespace clfuse::test {

// CLFUSE_TEST_SEED and CLFUSE_TEST_GRAPHS replace the first seed and the number of them.
inline void ForSeeds(unsigned first, unsigned count, const std::function<void(unsigned seed)>& check) {
  if (const char* text = std::getenv("CLFUSE_TEST_SEED")) first = static_cast<unsigned>(std::stoul(text));
  if (const char* text = std::getenv("CLFUSE_TEST_GRAPHS")) count = static_cast<unsigned>(std::stoul(text));
  for (unsigned seed = first; seed < first + count; ++seed) {
    INFO("CLFUSE_TEST_SEED=", seed);
    CHECK_NOTHROW(check(seed));
  }
}

}  // namespace clfuse::test
