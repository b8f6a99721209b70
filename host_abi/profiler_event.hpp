// What it takes to add events to the host's profiler. The layouts and the order of virtual methods are the
// ABI.
#pragma once

#include <armnn/BackendId.hpp>
#include <armnn/Optional.hpp>
#include <armnn/Types.hpp>
#include <common/include/ProfilingGuid.hpp>
#include <memory>
#include <string>
#include <vector>
// This one does not include what it uses.
#include <armnn/IProfiler.hpp>

namespace armnn {

struct Measurement {
  enum Unit { kNanoseconds, kMicroseconds, kMilliseconds };

  std::string name;
  double value;
  Unit unit;
};

class Instrument {
 public:
  virtual ~Instrument() = default;
  virtual void Start() = 0;
  virtual void Stop() = 0;
  // Asked when the profile is printed. Every inference must give the same list of names.
  virtual std::vector<Measurement> GetMeasurements() const = 0;
  virtual const char* GetName() const = 0;
  virtual bool HasKernelMeasurements() const { return false; }
};

class ProfilerManager {
 public:
  static ProfilerManager& GetInstance();
  // This thread's, or null.
  IProfiler* GetProfiler();
};

class ProfilerImpl {
 public:
  void EndEvent(Event* event);
};

// IProfiler opens its private methods to a class of this name. Hidden visibility keeps ours apart from the
// host's.
class __attribute__((visibility("hidden"))) ScopedProfilingEvent {
 public:
  ScopedProfilingEvent(IProfiler& profiler, const BackendId& backend, const std::string& name,
                       arm::pipe::ProfilingGuid guid, std::unique_ptr<Instrument> instrument)
      : profiler_(profiler) {
    std::vector<std::unique_ptr<Instrument>> instruments;
    instruments.push_back(std::move(instrument));
    event_ = profiler.BeginEvent(backend, name, std::move(instruments), guid);
  }
  ScopedProfilingEvent(const ScopedProfilingEvent&) = delete;
  ScopedProfilingEvent& operator=(const ScopedProfilingEvent&) = delete;
  ~ScopedProfilingEvent() { profiler_.pProfilerImpl->EndEvent(event_); }

 private:
  IProfiler& profiler_;
  Event* event_;
};

}  // namespace armnn
