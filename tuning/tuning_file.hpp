#pragma once

#include <map>
#include <string>
#include <string_view>

#include "runtime/report.hpp"

namespace clfuse {

// By key.
using TuningResults = std::map<std::string, TuningResult>;

// One line, without its end. docs/formats.md describes it.
std::string FormatTuningLine(std::string_view device, const TuningResult& result);

// Takes any bytes, and returns the last intact result of `device` for each key.
TuningResults ParseTuningFile(std::string_view text, std::string_view device);

}  // namespace clfuse
