#pragma once

#include <vector>

namespace clfuse::ir {

// While one lives, the graphs that its thread builds keep a form that does not hang on their extents, so that
// those of different shapes can be compared: comparisons, minima and maxima stay even where ranges decide
// them, and the host folds only single numbers. The graphs compute what they always do.
class Tracing {
 public:
  Tracing();
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;
  ~Tracing();

  static bool IsOn();
  // Tells that the host has looked at the elements of a tensor, which may thus have shaped the graph.
  static void NoteRead(int tensor);

  const std::vector<int>& TensorsRead() const { return read_; }

 private:
  Tracing* outer_;
  std::vector<int> read_;
};

}  // namespace clfuse::ir
