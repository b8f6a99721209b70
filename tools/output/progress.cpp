#include "tools/output/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>

#include "tools/output/text.hpp"

namespace clfuse::tools {

Progress::Progress(const std::string& activity) {
  if (isatty(STDERR_FILENO) == 0) return;
  ticker_ = std::jthread([activity = Printable(activity)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    int seconds = 0;
    // The cursor stays at the start of the line, so that a log message overwrites it.
    while (!stopped.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); })) {
      fmt::print(stderr, "\x1b[K{}: {} s\r", activity, ++seconds);
    }
    if (seconds > 0) fmt::print(stderr, "\x1b[K");
  });
}

}  // namespace clfuse::tools
