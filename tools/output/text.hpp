#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clfuse::tools {

// One line of valid UTF-8 that cannot steer a terminal: anything else becomes an escape such as \x1b.
std::string Printable(std::string_view text);

// The same, fit for HTML or SVG text and attributes.
std::string EscapeMarkup(std::string_view text);

// "512 B", "1.5 MiB".
std::string FormatBytes(double bytes);

// Three significant digits, and no exponent: "0.412", "37.5", "6800".
std::string FormatNumber(double value);

// Rows of text under a heading row. A heading that starts with '>' aligns its column to the right.
class Table {
 public:
  explicit Table(std::vector<std::string> headings);

  void Add(std::vector<std::string> row);
  std::string Text() const;
  std::string Markdown() const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace clfuse::tools
