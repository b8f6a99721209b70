#pragma once

#include "ops/builder.hpp"

namespace clfuse::ops {

struct DetectionOptions {
  // Without the background.
  int64_t classes = 0;
  int64_t max_detections = 0;
  // Of the results.
  int64_t rows = 0;
  // Suppresses within each class, keeping up to `detections_per_class`. Otherwise it suppresses by each box's
  // best score, and lists `classes_per_detection` classes of each box in consecutive rows.
  bool per_class = false;
  int64_t detections_per_class = 0;
  int64_t classes_per_detection = 1;
  float score_threshold = 0;
  float iou_threshold = 0;
  // What the codes were multiplied by.
  float y_scale = 1;
  float x_scale = 1;
  float height_scale = 1;
  float width_scale = 1;
};

// In float32. Rows without a detection are zero.
struct Detections {
  Value boxes;    // [1, rows, 4]
  Value classes;  // [1, rows]
  Value scores;   // [1, rows]
  Value count;    // [1]
};

// The end of an SSD network: decodes boxes against their anchors and suppresses those that overlap a better
// one. `codes` is [1, boxes, 4 or more], `scores` [1, boxes, classes] and `anchors` [boxes, 4].
Detections Detect(Builder& builder, const Value& codes, const Value& scores, const Value& anchors,
                  const DetectionOptions& options);

}  // namespace clfuse::ops
