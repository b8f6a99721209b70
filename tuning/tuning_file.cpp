#include "tuning/tuning_file.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace clfuse {
namespace {

constexpr std::string_view kTuningTag = "clfuse-tuning-1";
// The fields of a line.
enum Field : uint8_t { kTag, kDevice, kKey, kSchedule, kLevel, kTime, kDefaultTime, kFieldCount };

std::optional<double> ParseMicroseconds(std::string_view field) {
  const std::optional<double> time = ParseNumber<double>(field);
  return time && std::isfinite(*time) && *time >= 0 ? time : std::nullopt;
}

std::vector<std::string> WordsOf(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  std::vector<std::string> words;
  for (const std::string_view word : Split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

// Such as "rows_1x1x1x64_441cf2c72e063e50": a kind, and then sizes.
bool LooksLikeKey(const std::string& word) {
  const size_t end = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  return end != std::string::npos && word[end] == '_' && word.find_first_of("0123456789") == end + 1;
}

// Each with single spaces between its words. An editor may have turned tabs into spaces, and then only the
// key tells where the device's name ends and the schedule begins.
std::vector<std::string> FieldsOf(std::string_view line) {
  std::vector<std::string> fields;
  for (const std::string_view field : Split(line, '\t')) fields.push_back(Join(WordsOf(field), " "));
  if (fields.size() == kFieldCount) return fields;

  const std::vector<std::string> words = WordsOf(line);
  if (words.size() < kFieldCount) return {};
  const auto numbers = words.end() - (kFieldCount - kLevel);
  auto key = numbers - 2;
  while (key > words.begin() + kDevice && !LooksLikeKey(*key)) --key;
  if (key == words.begin() + kDevice) return {};
  return {words[kTag], Join({words.begin() + kDevice, key}, " "),
          *key,        Join({key + 1, numbers}, " "),
          numbers[0],  numbers[1],
          numbers[2]};
}

std::optional<TuningResult> ResultOf(const std::vector<std::string>& fields) {
  if (fields.empty()) return std::nullopt;
  const std::optional<int> level = ParseNumber<int>(fields[kLevel]);
  const std::optional<double> time = ParseMicroseconds(fields[kTime]);
  const std::optional<double> default_time = ParseMicroseconds(fields[kDefaultTime]);
  if (fields[kTag] != kTuningTag || !level || !time || !default_time) return std::nullopt;
  return TuningResult{fields[kKey], fields[kSchedule], *level, *time, *default_time};
}

}  // namespace

std::string FormatTuningLine(std::string_view device, const TuningResult& result) {
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{:.2f}\t{:.2f}", kTuningTag, device, result.key, result.schedule,
                     result.level, result.microseconds, result.default_microseconds);
}

TuningFile ParseTuningFile(std::string_view text, std::string_view device) {
  const std::string wanted = Join(WordsOf(device), " ");
  TuningFile file;
  const std::vector<std::string_view> lines = Split(text, '\n');
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = Trim(WithoutByteOrderMark(lines[i]));
    if (!line.starts_with(kTuningTag)) continue;
    const std::vector<std::string> fields = FieldsOf(line);
    const std::optional<TuningResult> result = ResultOf(fields);
    if (!result) {
      file.damaged_lines.push_back(i + 1);
    } else if (fields[kDevice] == wanted) {
      file.results[result->key] = *result;
    } else {
      file.other_devices.insert(fields[kDevice]);
    }
  }
  return file;
}

}  // namespace clfuse
