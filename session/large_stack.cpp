#include "session/large_stack.hpp"

#include <pthread.h>

#include <future>
#include <system_error>

#include "support/error.hpp"

namespace clfuse {
namespace {

// The deepest expression that fusion allows takes under 1 MiB, and several times that under a sanitizer.
constexpr size_t kStackBytes = size_t{16} << 20;

void* RunTask(void* task) {
  (*static_cast<std::packaged_task<void()>*>(task))();
  return nullptr;
}

}  // namespace

void RunOnLargeStack(const std::function<void()>& work) {
  std::packaged_task<void()> task(work);
  std::future<void> outcome = task.get_future();
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, RunTask, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0) Fail("cannot start a thread to compile on: {}", std::generic_category().message(error));
  pthread_join(thread, nullptr);
  outcome.get();
}

}  // namespace clfuse
