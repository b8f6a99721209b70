#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace clfuse {

std::string ToLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kBlanks(" \t\r\n\0", 5);
  const size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    pieces.push_back(text.substr(0, end));
  }
  pieces.push_back(text);
  return pieces;
}

std::string Join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string joined;
  for (size_t i = 0; i < pieces.size(); ++i) joined.append(i > 0 ? separator : "").append(pieces[i]);
  return joined;
}

double Similarity(std::string_view first, std::string_view second) {
  if (first == second) return 1;
  // For each beginning of `second`, what it has in common with as much of `first` as has been seen.
  std::vector<size_t> common(second.size() + 1);
  for (const char c : first) {
    size_t diagonal = 0;
    for (size_t i = 1; i < common.size(); ++i) {
      const size_t best = c == second[i - 1] ? diagonal + 1 : std::max(common[i - 1], common[i]);
      diagonal = std::exchange(common[i], best);
    }
  }
  return 2 * static_cast<double>(common.back()) / static_cast<double>(first.size() + second.size());
}

std::string OneLine(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7F) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += c;
    }
  }
  return line;
}

}  // namespace clfuse
