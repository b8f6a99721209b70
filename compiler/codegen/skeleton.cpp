#include "compiler/codegen/skeleton.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace clfuse {
namespace {

// Removes the first line from `text`, and returns it with its line end.
std::string_view TakeLine(std::string_view& text) {
  const size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
  return std::exchange(text, text.substr(length)).substr(0, length);
}

}  // namespace

Blanks& Blanks::Set(std::string name, std::string text) {
  texts_.insert_or_assign(std::move(name), std::move(text));
  return *this;
}

Blanks& Blanks::SetSection(std::string_view skeleton, std::string_view name) {
  return Set(std::string(name), Fill(Section(skeleton, name)));
}

std::string Blanks::FillLine(std::string_view line) const {
  constexpr std::string_view kNameLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz0123456789";
  std::string filled;
  for (size_t mark = line.find('$'); mark != std::string_view::npos; mark = line.find('$')) {
    const size_t end = std::min(line.find_first_not_of(kNameLetters, mark + 1), line.size());
    const std::string_view name = line.substr(mark + 1, end - mark - 1);
    const auto text = texts_.find(name);
    if (text == texts_.end()) Fail("the blank ${} of a kernel skeleton is not filled", name);
    if (name.front() >= 'a') return Indent(text->second, mark);
    filled.append(line.substr(0, mark)).append(text->second);
    line.remove_prefix(end);
  }
  return filled.append(line);
}

std::string Blanks::Fill(std::string_view skeleton) const {
  std::string filled;
  while (!skeleton.empty()) {
    const std::string_view line = TakeLine(skeleton);
    const size_t start = line.find_first_not_of(' ');
    if (start == std::string_view::npos || !line.substr(start).starts_with("//")) filled += FillLine(line);
  }
  return filled;
}

std::string_view Section(std::string_view skeleton, std::string_view name) {
  const std::string heading = fmt::format("//: {}\n", name);
  const size_t start = skeleton.find(heading);
  if (start == std::string_view::npos) Fail("a kernel skeleton has no section {}", name);
  skeleton.remove_prefix(start + heading.size());
  return skeleton.substr(0, skeleton.find("//: "));
}

std::string Indent(std::string_view text, size_t spaces) {
  std::string indented;
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    indented.append(line.front() == '#' || line.front() == '\n' ? 0 : spaces, ' ').append(line);
  }
  return indented;
}

}  // namespace clfuse
