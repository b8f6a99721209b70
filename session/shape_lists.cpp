#include "session/shape_lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "session/capacity_class.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace clfuse {
namespace {

constexpr size_t kMostSignaturesOfEntry = 64;

// By the name of a dimension.
using Spans = std::map<std::string, ir::Range>;
using Choice = std::map<std::string, int64_t>;

Spans ParseEntry(std::string_view entry) {
  Spans spans;
  for (const std::string_view setting : Split(entry, ',')) {
    const size_t equals = std::min(setting.rfind('='), setting.size());
    const std::string_view name = Trim(setting.substr(0, equals));
    const std::string_view value = setting.substr(std::min(equals + 1, setting.size()));
    const size_t dots = value.find("..");
    const auto least = ParseNumber<int64_t>(Trim(value.substr(0, dots)));
    const auto most =
        dots == std::string_view::npos ? least : ParseNumber<int64_t>(Trim(value.substr(dots + 2)));
    if (name.empty() || !least || !most || *least < 0 || *least > *most || *most > ir::kMaxElements) {
      Fail("the option Shapes has \"{}\", which must be NAME=LENGTH or NAME=LEAST..MOST, from 0 to {}",
           Trim(setting), ir::kMaxElements);
    }
    spans[std::string(name)] = {*least, *most};
  }
  return spans;
}

// The name by which an entry sets an axis, or "".
std::string NameOfAxis(const DeclaredInput& input, size_t axis, const Spans& spans) {
  std::string name = fmt::format("{}.{}", input.name, axis);
  if (!spans.contains(name) && axis < input.dimensions.size()) name = input.dimensions[axis];
  return spans.contains(name) ? name : "";
}

// Drops the names that the inputs lack. Returns what is missing, if anything.
std::string KeepUsed(Spans& spans, std::span<const DeclaredInput> inputs) {
  Spans used;
  for (const DeclaredInput& input : inputs) {
    for (size_t axis = 0; axis < input.shape.size(); ++axis) {
      const std::string name = NameOfAxis(input, axis, spans);
      if (!name.empty()) used[name] = spans.at(name);
      if (name.empty() && input.shape[axis] < 0)
        return fmt::format("it does not give {}.{}", input.name, axis);
    }
  }
  spans = std::move(used);
  return spans.empty() ? fmt::format("it names no axis of them, such as {}.0", inputs.front().name) : "";
}

// One length in each class of a span, and those that no class holds.
std::vector<int64_t> SeedsOf(const ir::Range& span) {
  std::vector<int64_t> seeds = {span.max};
  while (true) {
    const int64_t low = seeds.back() <= 1 ? seeds.back() : CapacityClass::SpanAround(seeds.back()).first;
    if (low <= span.min) return seeds;
    seeds.push_back(low <= 2 ? low - 1 : low);
  }
}

WantedShapes Resolve(const Spans& spans, std::span<const DeclaredInput> inputs, const std::string& key) {
  const auto signature_of = [&](const Choice& choice) {
    InputSignature signature{.shapes = {}, .key = key};
    for (const DeclaredInput& input : inputs) {
      ir::Shape& shape = signature.shapes.emplace_back(input.shape);
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (const std::string name = NameOfAxis(input, axis, spans); !name.empty())
          shape[axis] = choice.at(name);
      }
    }
    return signature;
  };
  std::vector<Choice> choices(1);
  for (const auto& [name, span] : spans) {
    for (const Choice& earlier : std::exchange(choices, {})) {
      for (const int64_t seed : SeedsOf(span)) choices.emplace_back(earlier)[name] = seed;
    }
    if (choices.size() > kMostSignaturesOfEntry)
      Fail("an entry of the option Shapes needs more than {} plans", kMostSignaturesOfEntry);
  }
  WantedShapes wanted;
  std::ranges::transform(choices, std::back_inserter(wanted.signatures), signature_of);
  for (const auto& [name, span] : spans) {
    if (span.min == span.max) continue;
    Choice lowered = choices.front();
    lowered[name] = span.min;
    wanted.extremes.push_back(signature_of(lowered));
  }
  if (!wanted.extremes.empty()) wanted.extremes.push_back(wanted.signatures.front());
  return wanted;
}

}  // namespace

std::vector<WantedShapes> ParseWantedShapes(std::string_view option, std::span<const DeclaredInput> inputs,
                                            const std::string& key) {
  std::vector<WantedShapes> wanted;
  for (const std::string_view entry : Split(option, ';')) {
    if (Trim(entry).empty() || inputs.empty()) continue;
    Spans spans = ParseEntry(entry);
    if (const std::string fault = KeepUsed(spans, inputs); fault.empty()) {
      wanted.push_back(Resolve(spans, inputs, key));
    } else {
      Warn("\"{}\" of the option Shapes does not fit a partition's inputs: {}", Trim(entry), fault);
    }
  }
  return wanted;
}

std::string FormatSignatures(std::span<const InputSignature> signatures) {
  std::string text;
  for (const InputSignature& signature : signatures) {
    std::vector<std::string> shapes;
    for (const ir::Shape& shape : signature.shapes)
      shapes.push_back(fmt::format("{}", fmt::join(shape, "x")));
    text += Join(shapes, ",") + "\n";
  }
  return text;
}

std::vector<InputSignature> ParseSignatures(std::string_view text, const std::string& key) {
  std::vector<InputSignature> signatures;
  for (const std::string_view line : Split(text, '\n')) {
    if (line.empty()) continue;
    InputSignature& signature = signatures.emplace_back(InputSignature{{}, key});
    for (const std::string_view extents : Split(line, ',')) {
      ir::Shape& shape = signature.shapes.emplace_back();
      if (extents.empty()) continue;
      for (const std::string_view digits : Split(extents, 'x')) {
        const std::optional<uint32_t> extent = ParseNumber<uint32_t>(digits);
        if (!extent) return {};
        shape.push_back(*extent);
      }
    }
  }
  return signatures;
}

}  // namespace clfuse
