#include "workloads/kernel_instrument.hpp"

#include "runtime/report.hpp"

namespace clfuse {

std::vector<armnn::Measurement> KernelInstrument::GetMeasurements() const {
  std::vector<armnn::Measurement> measurements;
  const auto add = [&](std::string name, std::chrono::duration<double, std::micro> time) {
    measurements.push_back({std::move(name), time.count(), armnn::Measurement::kMicroseconds});
  };
  // The host's text report looks for these three names.
  add("Wall clock time", stop_ - start_);
  add("Wall clock time (Start)", start_.time_since_epoch());
  add("Wall clock time (Stop)", stop_.time_since_epoch());
  for (size_t i = 0; i < launch_names_->size(); ++i) {
    // The host prints names into its JSON as they are. A run that failed has no times.
    add(fmt::format("{}/{}: {}", GetName(), i, EscapeJson((*launch_names_)[i])),
        std::chrono::duration<double, std::micro>(i < times_.size() ? times_[i].duration : 0));
  }
  return measurements;
}

}  // namespace clfuse
