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

struct SuppressionOptions {
  // A box that overlaps a chosen one by at least this is dropped. A scalar, as is the next.
  Value iou_threshold;
  // A box needs more than this.
  Value score_threshold;
  int64_t count = 0;
  // If positive, a smaller overlap multiplies the score by exp(-overlap^2 / (2 sigma)).
  float sigma = 0;
};

// Entries past the count are zero.
struct Survivors {
  Value positions;  // [count] int32
  Value scores;     // [count] float32
  Value count;      // [] int32
};

// Greedy non-maximum suppression. `boxes` is [boxes, 4], with two opposite corners of each as y, x, y, x.
Survivors SuppressNonMaxima(Builder& builder, const Value& boxes, const Value& scores,
                            const SuppressionOptions& options);

}  // namespace clfuse::ops
