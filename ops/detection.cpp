#include "ops/detection.hpp"

#include <algorithm>
#include <limits>

namespace clfuse::ops {
namespace {

constexpr float kNoScore = -std::numeric_limits<float>::infinity();

// Both are [rows, picks, 1]. A score is kNoScore once its row has run out of candidates.
struct Picks {
  Tensor scores;
  Tensor positions;

  Expr Score(const Expr& row, const Expr& pick) const { return scores({row, pick, 0}); }
  Expr Position(const Expr& row, const Expr& pick) const { return positions({row, pick, 0}); }
};

// What is left of a candidate's score beside a winner.
using Rivalry = std::function<Expr(const Expr& winner, const Expr& candidate, const Expr& score)>;

// Takes the best candidate from each row of `scores` up to `count` times, each time rescoring the others.
// Of equal scores the first wins.
Picks PickGreedily(ir::Graph& graph, const Tensor& scores, int64_t count, const Rivalry& rivals = {}) {
  Picks picks;
  graph.AddScan({scores}, std::min(count, scores.shape[1]), [&](const std::vector<Tensor>& previous) {
    const Tensor& left = previous[0];
    picks.scores = ReduceOver(graph, ir::Reducer::kMax, left.shape, {2}, left);
    picks.positions = FirstPosition(graph, picks.scores, left.shape, 2, left);
    return std::vector{graph.AddMap(left.shape, left.type, [&](const Index& at) {
      const Expr winner = picks.Position(at[0], at[1]);
      return Select(Equal(at[2], winner), kNoScore, rivals ? rivals(winner, at[2], left(at)) : left(at));
    })};
  });
  return picks;
}

// [boxes, 4]: the least y and x, then the greatest.
Tensor DecodeCorners(ir::Graph& graph, const Value& codes, const Value& anchors, const DetectionOptions& d) {
  codes.RequireShape(
      codes.Rank() == 3 && codes.Extents()[0] == 1 && codes.Extents()[1] > 0 && codes.Extents()[2] >= 4,
      "[1, boxes, 4]");
  const int64_t count = codes.Extents()[1];
  anchors.RequireCount(count * 4);
  Require(std::min({d.y_scale, d.x_scale, d.height_scale, d.width_scale}) > 0,
          "the box scales are {}, {}, {} and {}, not all positive", d.y_scale, d.x_scale, d.height_scale,
          d.width_scale);
  return graph.AddMap({count, 4}, ir::DataType::kF32, [&](const Index& at) {
    const Expr axis = FloorMod(at[1], 2);
    const Expr vertical = Equal(axis, 0);
    const Expr anchor_size = anchors.Flat(at[0] * 4 + axis + 2);
    const Expr center = codes({0, at[0], axis}) / Select(vertical, d.y_scale, d.x_scale) * anchor_size +
                        anchors.Flat(at[0] * 4 + axis);
    const Expr half = 0.5F *
                      Exp(codes({0, at[0], axis + 2}) / Select(vertical, d.height_scale, d.width_scale)) *
                      anchor_size;
    return Select(at[1] < 2, center - half, center + half);
  });
}

Expr IntersectionOverUnion(const Tensor& corners, const Expr& a, const Expr& b) {
  const auto area = [&](const Expr& box) {
    return (corners({box, 2}) - corners({box, 0})) * (corners({box, 3}) - corners({box, 1}));
  };
  const auto shared = [&](int axis) {
    return Max(
        Min(corners({a, axis + 2}), corners({b, axis + 2})) - Max(corners({a, axis}), corners({b, axis})),
        0.0F);
  };
  const Expr intersection = shared(0) * shared(1);
  return intersection / (area(a) + area(b) - intersection);
}

struct Detection {
  Expr found;
  Expr box;
  Expr label;
  Expr score;
};

class Detector {
 public:
  Detector(Builder& builder, const Value& codes, Value scores, const Value& anchors,
           const DetectionOptions& options)
      : builder_(&builder),
        graph_(&builder.Graph()),
        options_(options),
        corners_(DecodeCorners(*graph_, codes, anchors, options)),
        scores_(std::move(scores)),
        boxes_(corners_.shape[0]),
        classes_(options.classes) {
    Require(classes_ > 0 && classes_ <= ir::kMaxElements && options_.max_detections > 0,
            "{} detections of {} classes are asked for", options_.max_detections, classes_);
    if (scores_.Extents() != Shape{1, boxes_, classes_}) scores_.RequireShape({1, boxes_, classes_ + 1});
  }

  // Suppresses within each class, then keeps the best of all classes.
  Detections Regular() {
    Require(options_.detections_per_class > 0, "0 detections per class are asked for");
    const Picks by_class =
        Suppress(classes_, std::min(options_.detections_per_class, options_.max_detections),
                 [&](const Index& at) { return Score(at[1], at[0]); });
    const int64_t each = by_class.scores.shape[1];
    const Picks best = PickGreedily(*graph_, Reshaped(*graph_, by_class.scores, {1, classes_ * each}),
                                    options_.max_detections);
    return Output(best, 1, [&](const Expr& row) {
      const Expr label = FloorDiv(best.Position(0, row), each);
      const Expr box = by_class.Position(label, FloorMod(best.Position(0, row), each));
      return Detection{Found(best, row), box, label, best.Score(0, row)};
    });
  }

  // Suppresses by each box's best score, then lists the best classes of each box that is left.
  Detections Fast() {
    const int64_t rows_per_box = options_.classes_per_detection;
    Require(rows_per_box > 0, "0 classes per detection are asked for");
    const Tensor peaks =
        graph_->AddReduction(ir::Reducer::kMax, {1, boxes_}, {classes_},
                             [&](const Index& at, const Index& tap) { return Score(at[1], tap[0]); });
    const Picks best = Suppress(1, options_.max_detections, peaks);
    const Tensor chosen =
        graph_->AddMap({best.scores.shape[1], classes_}, ir::DataType::kF32,
                       [&](const Index& at) { return Score(best.Position(0, at[0]), at[1]); });
    const Picks labels = PickGreedily(*graph_, chosen, rows_per_box);
    return Output(best, rows_per_box, [&](const Expr& row) {
      const Expr pick = FloorDiv(row, rows_per_box);
      const Expr rank = FloorMod(row, rows_per_box);
      return Detection{Found(best, pick) && rank < classes_, best.Position(0, pick),
                       labels.Position(pick, rank), labels.Score(pick, rank)};
    });
  }

 private:
  // The score tensor may begin with a class for the background.
  Expr Score(const Expr& box, const Expr& label) const {
    return ToFloat(scores_.Exactly({0, box, label + scores_.Extents()[2] - classes_}));
  }

  static Expr Found(const Picks& picks, const Expr& pick) {
    return pick < picks.scores.shape[1] && picks.Score(0, pick) > kNoScore;
  }

  // `score` is a function over [rows, boxes].
  Picks Suppress(int64_t rows, int64_t count, const Body& score) {
    const Tensor candidates = graph_->AddMap({rows, boxes_}, ir::DataType::kF32, [&](const Index& at) {
      return Select(score(at) >= options_.score_threshold, score(at), kNoScore);
    });
    return PickGreedily(
        *graph_, candidates, count, [&](const Expr& winner, const Expr& candidate, const Expr& left) {
          return Select(IntersectionOverUnion(corners_, winner, candidate) > options_.iou_threshold, kNoScore,
                        left);
        });
  }

  // Rows without a detection are zero.
  Detections Output(const Picks& picks, int64_t rows_per_pick,
                    const std::function<Detection(const Expr& row)>& detection) {
    const int64_t rows = options_.rows;
    Require(rows / rows_per_pick >= options_.max_detections,
            "the results have {} rows, too few for {} detections of {} classes each", rows,
            options_.max_detections, rows_per_pick);
    const auto field = [&](Expr Detection::*member) {
      return [&, member](const Index& at) {
        return Select(detection(at[1]).found, ToFloat(detection(at[1]).*member), 0.0F);
      };
    };
    const auto corner = [&](const Index& at) {
      return Select(detection(at[1]).found, corners_({detection(at[1]).box, at[2]}), 0.0F);
    };
    const Tensor count =
        graph_->AddReduction(ir::Reducer::kSum, {1}, {picks.scores.shape[1]},
                             [&](const Index&, const Index& tap) { return Found(picks, tap[0]); });
    return {builder_->Compute({1, rows, 4}, Element::kF32, corner),
            builder_->Compute({1, rows}, Element::kF32, field(&Detection::label)),
            builder_->Compute({1, rows}, Element::kF32, field(&Detection::score)),
            builder_->Compute({1}, Element::kF32, count)};
  }

  Builder* builder_;
  ir::Graph* graph_;
  DetectionOptions options_;
  Tensor corners_;
  Value scores_;
  int64_t boxes_;
  int64_t classes_;
};

}  // namespace

Detections Detect(Builder& builder, const Value& codes, const Value& scores, const Value& anchors,
                  const DetectionOptions& options) {
  Detector detector(builder, codes, scores, anchors, options);
  return options.per_class ? detector.Regular() : detector.Fast();
}

Survivors SuppressNonMaxima(Builder& builder, const Value& boxes, const Value& scores,
                            const SuppressionOptions& options) {
  scores.RequireShape(scores.Rank() == 1 && scores.Count() > 0, "a vector with elements");
  boxes.RequireShape({scores.Count(), 4});
  options.iou_threshold.RequireCount(1);
  options.score_threshold.RequireCount(1);
  Require(options.count > 0 && options.sigma >= 0, "{} boxes are asked for, with the sigma {}", options.count,
          options.sigma);
  ir::Graph& graph = builder.Graph();
  const Tensor corners = graph.AddMap(boxes.Extents(), ir::DataType::kF32, [&](const Index& at) {
    const Expr one = boxes({at[0], FloorMod(at[1], 2)});
    const Expr other = boxes({at[0], FloorMod(at[1], 2) + 2});
    return Select(at[1] < 2, Min(one, other), Max(one, other));
  });
  const auto admitted = [&](const Expr& score) {
    return Select(score > options.score_threshold.Flat(0), score, kNoScore);
  };
  const Tensor candidates = graph.AddMap({1, scores.Count()}, ir::DataType::kF32,
                                         [&](const Index& at) { return admitted(scores({at[1]})); });
  const Picks picks = PickGreedily(
      graph, candidates, options.count, [&](const Expr& winner, const Expr& candidate, const Expr& score) {
        // Two boxes without an area give NaN, which Max drops.
        const Expr overlap = Max(0.0F, IntersectionOverUnion(corners, winner, candidate));
        const Expr left =
            options.sigma > 0 ? admitted(score * Exp(-0.5F / options.sigma * overlap * overlap)) : score;
        return Select(overlap >= options.iou_threshold.Flat(0), kNoScore, left);
      });

  const int64_t picked = picks.scores.shape[1];
  const auto found = [&](const Expr& pick) { return pick < picked && picks.Score(0, pick) > kNoScore; };
  const Tensor count = graph.AddReduction(ir::Reducer::kSum, {}, {picked},
                                          [&](const Index&, const Index& tap) { return found(tap[0]); });
  return {builder.Compute({options.count}, Element::kS32,
                          [&](const Index& at) { return Select(found(at[0]), picks.Position(0, at[0]), 0); }),
          builder.Compute({options.count}, Element::kF32,
                          [&](const Index& at) { return Select(found(at[0]), picks.Score(0, at[0]), 0.0F); }),
          builder.Compute({}, Element::kS32, count)};
}

}  // namespace clfuse::ops
