#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace clfuse {

// Any failure of ours. The message names the cause in words that a user can act on.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A network that we cannot compute right, or that is past a limit. It may still run on another backend.
class Unsupported : public Error {
 public:
  using Error::Error;
};

template <typename Exception = Error, typename... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Exception(fmt::format(message, std::forward<Args>(args)...));
}

// Throws Unsupported unless `condition` holds.
template <typename... Args>
void Require(bool condition, fmt::format_string<Args...> reason, Args&&... args) {
  if (!condition) Fail<Unsupported>(reason, std::forward<Args>(args)...);
}

}  // namespace clfuse
