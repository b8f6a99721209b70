#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "hosts/litert/abi.hpp"
#include "hosts/litert/settings.hpp"
#include "session/device_choice.hpp"

namespace clfuse::litert {

// Serves any number of interpreters, on any threads. They may outlive it.
class Delegate {
 public:
  // With a `fault`, it gives every interpreter that error.
  explicit Delegate(Settings settings, std::string fault = "");
  Delegate(const Delegate&) = delete;
  Delegate& operator=(const Delegate&) = delete;

  abi::Delegate* Handle() { return &handle_; }
  static Delegate* Of(abi::Delegate* handle) { return static_cast<Delegate*>(handle->data); }

 private:
  struct Load;

  void Prepare(abi::Context& context);
  std::shared_ptr<Load> LoadOf(abi::Context& context, bool takes_nodes);

  abi::Delegate handle_{};
  const Settings settings_;
  const std::string fault_;
  DeviceChoice choice_;
  std::mutex mutex_;
  // By interpreter. The kernels keep them alive.
  std::map<const void*, std::weak_ptr<Load>> loads_;
  // The latest one, while it has no kernel: its next subgraph may get one.
  std::shared_ptr<Load> without_kernels_;
};

}  // namespace clfuse::litert
