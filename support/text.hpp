#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clfuse {

// ASCII only, whatever the application's locale.
std::string ToLower(std::string_view text);
std::string_view Trim(std::string_view text);
// Editors on Windows start UTF-8 with one.
std::string_view WithoutByteOrderMark(std::string_view text);
// Keeps empty pieces.
std::vector<std::string_view> Split(std::string_view text, char separator);
std::string Join(const std::vector<std::string>& pieces, std::string_view separator);
// From 0 for texts with no character in common to 1 for equal ones, by their longest common subsequence.
double Similarity(std::string_view first, std::string_view second);
// Writes control characters as \xNN.
std::string OneLine(std::string_view text);

// Nothing unless all of `text` is the number.
template <typename Number>
std::optional<Number> ParseNumber(std::string_view text) {
  Number value{};
  const char* const end = text.data() + text.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is given the end.
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

}  // namespace clfuse
