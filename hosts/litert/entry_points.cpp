// What TensorFlow Lite and LiteRT look for in the library of an external delegate.

#include "hosts/litert/delegate.hpp"

using clfuse::litert::Delegate;
namespace lite = clfuse::litert::abi;

extern "C" {

// NOLINTBEGIN(readability-identifier-naming): the host's names.

[[gnu::visibility("default")]] lite::Delegate* tflite_plugin_create_delegate(
    const char* const* keys, const char* const* values, size_t count,
    void (*report_error)(const char*)) noexcept try {
  try {
    clfuse::litert::Settings settings;
    for (size_t i = 0; i < count; ++i) settings.Set(keys[i], values[i]);
    ApplyEnvironment(settings.options);
    return (new Delegate(std::move(settings)))->Handle();
  } catch (const std::exception& error) {
    // TfLiteExternalDelegateCreate passes no callback, and does not survive a null delegate.
    if (report_error == nullptr) return (new Delegate({}, error.what()))->Handle();
    report_error(fmt::format("clfuse: {}", error.what()).c_str());
    return nullptr;
  }
} catch (...) {
  return nullptr;
}

[[gnu::visibility("default")]] void tflite_plugin_destroy_delegate(lite::Delegate* delegate) noexcept {
  if (delegate != nullptr) delete Delegate::Of(delegate);
}

// NOLINTEND(readability-identifier-naming)
}
