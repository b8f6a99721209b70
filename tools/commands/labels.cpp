#include "tools/commands/labels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "support/error.hpp"
#include "support/text.hpp"
#include "tools/data/file.hpp"

namespace clfuse::tools {
namespace {

constexpr size_t kBoxNumbers = 4;

struct ClassAxis {
  size_t PlaceOf(size_t element) const { return element / stride % extent; }

  size_t stride = 1;
  size_t extent = 1;
  // The places before the classes.
  size_t first = 0;
};

// A detector's raw row may start with its box, and with a score for any object at all.
std::optional<ClassAxis> FindClassAxis(const Shape& shape, size_t classes) {
  if (classes == 0) return std::nullopt;
  for (const size_t first : {size_t{0}, kBoxNumbers, kBoxNumbers + 1}) {
    if (first > 0 && shape.size() != 3) break;
    size_t stride = 1;
    for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
      const bool is_batch = axis == 0 && stride > 1;
      if (!is_batch && shape[axis] == first + classes) return ClassAxis{stride, shape[axis], first};
    }
  }
  return std::nullopt;
}

// The `count` of `order` whose values are largest. A NaN comes first: nobody wants it hidden.
std::vector<size_t> Largest(std::vector<size_t> order, const std::vector<double>& values, size_t count) {
  count = std::min(count, order.size());
  const auto rank = [&](size_t i) { return std::pair(std::isnan(values[i]) ? -HUGE_VAL : -values[i], i); };
  std::ranges::partial_sort(order, order.begin() + count, {}, rank);
  order.resize(count);
  return order;
}

std::vector<size_t> Places(size_t count) {
  std::vector<size_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

bool AreWhole(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return value >= 0 && value == std::floor(value); });
}

// A detector does not count the background, which its list of labels may start with.
Json LabelOfDetection(double number, const Labels& labels) {
  const bool skips_first =
      labels.front() == "???" || ToLower(labels.front()).find("background") != std::string::npos;
  const double line = number + (skips_first ? 1 : 0);
  if (line >= static_cast<double>(labels.size()))
    Fail("the model detects class {}, and there are only {} labels", number, labels.size());
  return labels[static_cast<size_t>(line)];
}

}  // namespace

Labels ReadLabels(const std::string& path) {
  const std::string text = ReadFile(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    Fail("{} is UTF-16; save it as UTF-8", path);
  Labels labels;
  for (const std::string_view line : Split(WithoutByteOrderMark(text), '\n')) labels.emplace_back(Trim(line));
  while (!labels.empty() && labels.back().empty()) labels.pop_back();
  if (labels.empty()) Fail("{} has no labels", path);
  return labels;
}

bool HasClasses(const Tensor& output, const Labels& labels) {
  return FindClassAxis(output.shape, labels.size()).has_value();
}

Json LargestValues(const Tensor& output, size_t count, const Labels& labels) {
  const std::vector<double> values = RealValues(output);
  const std::optional<ClassAxis> axis = FindClassAxis(output.shape, labels.size());
  std::vector<size_t> places = Places(values.size());
  if (axis) std::erase_if(places, [&](size_t index) { return axis->PlaceOf(index) < axis->first; });
  Json top = Json::array();
  for (const size_t index : Largest(std::move(places), values, count)) {
    top.push_back({{"index", index}, {"value", values[index]}});
    if (axis) top.back()["label"] = labels[axis->PlaceOf(index) - axis->first];
  }
  return top;
}

Json Detections(const std::vector<Tensor>& outputs, size_t count, const Labels& labels) {
  const auto boxes = std::ranges::find_if(outputs, [](const Tensor& output) {
    return output.shape.size() > 1 && output.shape.back() == kBoxNumbers;
  });
  if (boxes == outputs.end()) return {};
  // Converters order the outputs differently, so the classes are told from the scores by being whole.
  const Shape each_box(boxes->shape.begin(), boxes->shape.end() - 1);
  std::vector<std::vector<double>> columns;
  size_t found = boxes->Count() / kBoxNumbers;
  for (const Tensor& output : outputs) {
    if (output.shape == each_box) {
      columns.push_back(RealValues(output));
    } else if (output.Count() == 1 && AreWhole(RealValues(output))) {
      found = static_cast<size_t>(std::min(static_cast<double>(found), RealValues(output).front()));
    }
  }
  if (columns.size() != 2) return {};
  if (!AreWhole(columns[0])) std::swap(columns[0], columns[1]);
  const std::vector<double>&classes = columns[0], &scores = columns[1], corners = RealValues(*boxes);
  if (!AreWhole(classes)) return {};

  Json detections = Json::array();
  for (const size_t i : Largest(Places(found), scores, count)) {
    const auto box = corners.begin() + static_cast<ptrdiff_t>(i * kBoxNumbers);
    detections.push_back({{"class", static_cast<int64_t>(classes[i])},
                          {"score", scores[i]},
                          {"box", std::vector(box, box + kBoxNumbers)}});
    if (!labels.empty()) detections.back()["label"] = LabelOfDetection(classes[i], labels);
  }
  return detections;
}

}  // namespace clfuse::tools
