#include "tools/output/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace clfuse::tools {
namespace {

bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }

// The length of the printable character that `text` starts with, or 0.
size_t PrintableLength(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7F ? 1 : 0;
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & 0x7F >> length;
  for (const char byte : text.substr(1, length - 1)) {
    if (!IsContinuation(byte)) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr uint32_t kSmallest[] = {0xA0, 0x800, 0x10000};  // below are controls and overlong forms
  const bool is_surrogate = code >= 0xD800 && code < 0xE000;
  return code >= kSmallest[length - 2] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

size_t CountCharacters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, IsContinuation);
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = PrintableLength(text);
    result += length > 0 ? std::string(text.substr(0, length))
                         : fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string EscapeMarkup(std::string_view text) {
  std::string result;
  for (const char letter : Printable(text)) {
    const bool special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    result += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return result;
}

std::string FormatBytes(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  const int power = std::min(static_cast<int>(std::log2(bytes)) / 10, 4);
  return fmt::format("{} {}iB", FormatNumber(std::ldexp(bytes, -10 * power)), " KMGT"[power]);
}

std::string FormatNumber(double value) {
  if (!std::isnormal(value)) return fmt::format("{}", value);
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(std::abs(value))));
  return fmt::format("{:.{}f}", value, std::clamp(decimals, 0, 6));
}

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    if (right_aligned_.back()) heading.erase(0, 1);
  }
  Add(std::move(headings));
}

void Table::Add(std::vector<std::string> row) {
  row.resize(right_aligned_.size());
  for (std::string& cell : row) cell = Printable(cell);
  rows_.push_back(std::move(row));
}

std::string Table::Text() const {
  std::vector<size_t> widths(right_aligned_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], CountCharacters(row[i]));
  }
  std::string text;
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - CountCharacters(row[i]), ' ');
      text += (right_aligned_[i] ? padding + row[i] : row[i] + padding) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string Table::Markdown() const {
  std::string text;
  for (const auto& row : rows_) {
    for (const std::string& cell : row) {
      text += "| ";
      for (const char letter : cell) {
        if (std::string_view("\\|<[*`&").find(letter) != std::string_view::npos) text += '\\';
        text += letter;
      }
      text += ' ';
    }
    text += "|\n";
    if (&row != &rows_.front()) continue;
    for (const bool right : right_aligned_) text += right ? "|--:" : "|---";
    text += "|\n";
  }
  return text;
}

}  // namespace clfuse::tools
