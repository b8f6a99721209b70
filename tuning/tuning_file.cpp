#include "tuning/tuning_file.hpp"

#include <cmath>

#include "support/text.hpp"

namespace clfuse {
namespace {

constexpr std::string_view kTuningTag = "clfuse-tuning-1";

std::optional<double> ParseMicroseconds(std::string_view field) {
  const std::optional<double> time = ParseNumber<double>(Trim(field));
  return time && std::isfinite(*time) && *time >= 0 ? time : std::nullopt;
}

}  // namespace

std::string FormatTuningLine(std::string_view device, const TuningResult& result) {
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{:.2f}\t{:.2f}", kTuningTag, device, result.key, result.schedule,
                     result.level, result.microseconds, result.default_microseconds);
}

TuningResults ParseTuningFile(std::string_view text, std::string_view device) {
  TuningResults results;
  for (const std::string_view line : Split(text, '\n')) {
    const std::vector<std::string_view> fields = Split(Trim(WithoutByteOrderMark(line)), '\t');
    if (fields.size() != 7 || fields[0] != kTuningTag || fields[1] != device) continue;
    const std::optional<int> level = ParseNumber<int>(Trim(fields[4]));
    const std::optional<double> time = ParseMicroseconds(fields[5]);
    const std::optional<double> default_time = ParseMicroseconds(fields[6]);
    if (!level || !time || !default_time) continue;
    results[std::string(fields[2])] = {std::string(fields[2]), std::string(fields[3]), *level, *time,
                                       *default_time};
  }
  return results;
}

}  // namespace clfuse
