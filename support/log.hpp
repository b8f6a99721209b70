#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace clfuse {

enum class LogLevel : uint8_t { kDebug, kInfo, kWarning, kError, kOff };

// The level is the process's, and kWarning at first. Messages go to standard error.
void SetLogLevel(LogLevel level);
bool IsLogged(LogLevel level);
// One line: control characters in `message` are written as escapes.
void LogLine(LogLevel level, std::string_view message);

template <typename... Args>
void Log(LogLevel level, fmt::format_string<Args...> message, Args&&... args) {
  if (IsLogged(level)) LogLine(level, fmt::format(message, std::forward<Args>(args)...));
}

template <typename... Args>
void Warn(fmt::format_string<Args...> message, Args&&... args) {
  Log(LogLevel::kWarning, message, std::forward<Args>(args)...);
}

// For trouble that every load would meet again.
void WarnOnce(const std::string& message);

}  // namespace clfuse
