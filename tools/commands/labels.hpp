// What a model's outputs say, with the names of its classes.
#pragma once

#include <string>
#include <vector>

#include "tools/data/tensor.hpp"
#include "tools/json.hpp"

namespace clfuse::tools {

using Labels = std::vector<std::string>;

// One on each line.
Labels ReadLabels(const std::string& path);

// Whether an axis of the output has a place for each label.
bool HasClasses(const Tensor& output, const Labels& labels);

// The "index", "value" and, if the output has classes, "label" of its `count` largest elements.
Json LargestValues(const Tensor& output, size_t count, const Labels& labels);

// If the outputs are those of a detector that has chosen its boxes: the "class", "score", "box" and "label"
// of the `count` best. Otherwise null.
Json Detections(const std::vector<Tensor>& outputs, size_t count, const Labels& labels);

}  // namespace clfuse::tools
