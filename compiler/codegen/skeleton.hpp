#pragma once

#include <map>
#include <string>
#include <string_view>

namespace clfuse {

// The blanks of a skeleton in compiler/kernels. `$NAME` stands for a number, a type or a name, and `$name;`
// on a line of its own for statements.
class Blanks {
 public:
  Blanks& Set(std::string name, std::string text);
  Blanks& Set(std::string name, int64_t number) { return Set(std::move(name), std::to_string(number)); }
  // Fills a section, and makes it the blank of the same name.
  Blanks& SetSection(std::string_view skeleton, std::string_view name);

  // The skeleton with its blanks filled and without its comment lines. Throws Error for a blank that is not
  // set.
  std::string Fill(std::string_view skeleton) const;

 private:
  std::string FillLine(std::string_view line) const;

  std::map<std::string, std::string, std::less<>> texts_;
};

// The lines of a skeleton from `//: name` to the next such line.
std::string_view Section(std::string_view skeleton, std::string_view name);

// Shifts every line right, but for directives.
std::string Indent(std::string_view text, size_t spaces);

}  // namespace clfuse
