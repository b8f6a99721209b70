#include "support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <mutex>
#include <set>

#include "support/text.hpp"

namespace clfuse {
namespace {

std::atomic<LogLevel> log_level = LogLevel::kWarning;

// Outside spdlog's registry, which is the application's, and never destroyed: a static runtime logs at exit.
spdlog::logger& Logger() {
  static spdlog::logger* const logger = [] {
    auto* made = new spdlog::logger("clfuse", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%n: %l: %v");
    made->set_level(spdlog::level::trace);
    return made;
  }();
  return *logger;
}

}  // namespace

void SetLogLevel(LogLevel level) { log_level = level; }

bool IsLogged(LogLevel level) { return level >= log_level; }

void LogLine(LogLevel level, std::string_view message) {
  constexpr spdlog::level::level_enum kLevels[] = {
      spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err, spdlog::level::off};
  Logger().log(kLevels[static_cast<size_t>(level)], OneLine(message));
}

void WarnOnce(const std::string& message) {
  if (!IsLogged(LogLevel::kWarning)) return;
  static std::mutex mutex;
  static auto* const given = new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (given->insert(message).second) Warn("{}", message);
}

}  // namespace clfuse
