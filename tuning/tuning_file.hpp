#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/report.hpp"

namespace clfuse {

// By key.
using TuningResults = std::map<std::string, TuningResult>;

struct TuningFile {
  // The last intact result for each key, of one device.
  TuningResults results;
  // The other devices that it has results of.
  std::set<std::string> other_devices;
  // The numbers, from 1, of the lines that begin as results do and cannot be read.
  std::vector<size_t> damaged_lines;
};

// One line, without its end. docs/formats.md describes it.
std::string FormatTuningLine(std::string_view device, const TuningResult& result);

// Takes any bytes.
TuningFile ParseTuningFile(std::string_view text, std::string_view device);

}  // namespace clfuse
