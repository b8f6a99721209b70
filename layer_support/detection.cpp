// DetectionPostProcess: decodes boxes against their anchors and suppresses those that overlap a better one.

#include <algorithm>
#include <limits>

#include "layer_support/layer.hpp"

namespace clfuse::lowering {
namespace {

constexpr float kNoScore = -std::numeric_limits<float>::infinity();

// Both are [rows, picks, 1]. A score is kNoScore once its row has run out of candidates.
struct Picks {
  Tensor scores;
  Tensor positions;

  Expr Score(const Expr& row, const Expr& pick) const { return scores({row, pick, 0}); }
  Expr Position(const Expr& row, const Expr& pick) const { return positions({row, pick, 0}); }
};

using Rivalry = std::function<Expr(const Expr& winner, const Expr& candidate)>;

// Takes the best candidate from each row of `scores` up to `count` times, each time dropping its rivals too.
// Of equal scores the first wins.
Picks PickGreedily(ir::Graph& graph, const Tensor& scores, int64_t count, const Rivalry& rivals = {}) {
  Picks picks;
  graph.AddScan({scores}, std::min(count, scores.shape[1]), [&](const std::vector<Tensor>& previous) {
    const Tensor& left = previous[0];
    picks.scores = ReduceOver(graph, ir::Reducer::kMax, left.shape, {2}, left);
    picks.positions = FirstPosition(graph, picks.scores, left.shape, 2, left);
    return std::vector{graph.AddMap(left.shape, left.type, [&](const Index& at) {
      const Expr winner = picks.Position(at[0], at[1]);
      return Select(rivals ? Equal(at[2], winner) || rivals(winner, at[2]) : Equal(at[2], winner), kNoScore,
                    left(at));
    })};
  });
  return picks;
}

// [boxes, 4]: the least y and x, then the greatest.
Tensor DecodeCorners(const Layer& layer, const armnn::DetectionPostProcessDescriptor& d) {
  const Operand codes = layer.Input(0, "the box tensor");
  codes.RequireShape(codes.Rank() == 3 && codes.Extents()[0] == 1 && codes.Extents()[2] >= 4,
                     "[1, boxes, 4]");
  const int64_t count = codes.Extents()[1];
  const Operand anchors = layer.Input(2, "the anchor tensor");
  anchors.RequireVector(count * 4);
  Require(std::min({d.m_ScaleY, d.m_ScaleX, d.m_ScaleH, d.m_ScaleW}) > 0,
          "the box scales are {}, {}, {} and {}, not all positive", d.m_ScaleY, d.m_ScaleX, d.m_ScaleH,
          d.m_ScaleW);
  return layer.Graph().AddMap({count, 4}, ir::DataType::kF32, [&](const Index& at) {
    const Expr axis = FloorMod(at[1], 2);
    const Expr vertical = Equal(axis, 0);
    const Expr anchor_size = anchors.At(at[0] * 4 + axis + 2);
    const Expr center = codes({0, at[0], axis}) / Select(vertical, d.m_ScaleY, d.m_ScaleX) * anchor_size +
                        anchors.At(at[0] * 4 + axis);
    const Expr half =
        0.5F * Exp(codes({0, at[0], axis + 2}) / Select(vertical, d.m_ScaleH, d.m_ScaleW)) * anchor_size;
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

class DetectionLowering {
 public:
  explicit DetectionLowering(Layer& layer)
      : layer_(&layer),
        graph_(&layer.Graph()),
        d_(&layer.Descriptor<armnn::DetectionPostProcessDescriptor>()),
        corners_(DecodeCorners(layer, *d_)),
        scores_(layer.Input(1, "the score tensor")),
        boxes_(corners_.shape[0]),
        classes_(d_->m_NumClasses) {
    Require(classes_ > 0 && d_->m_MaxDetections > 0, "{} detections of {} classes are asked for",
            d_->m_MaxDetections, classes_);
    scores_.RequireShape({1, boxes_, classes_ + 1});
  }

  // Suppresses within each class, then keeps the best of all classes.
  void Regular() {
    Require(d_->m_DetectionsPerClass > 0, "0 detections per class are asked for");
    const Picks by_class = Suppress(classes_, std::min(d_->m_DetectionsPerClass, d_->m_MaxDetections),
                                    [&](const Index& at) { return Score(at[1], at[0]); });
    const int64_t each = by_class.scores.shape[1];
    const Picks best =
        PickGreedily(*graph_, Reshaped(*graph_, by_class.scores, {1, classes_ * each}), d_->m_MaxDetections);
    Output(best, 1, [&](const Expr& row) {
      const Expr label = FloorDiv(best.Position(0, row), each);
      const Expr box = by_class.Position(label, FloorMod(best.Position(0, row), each));
      return Detection{Found(best, row), box, label, best.Score(0, row)};
    });
  }

  // Suppresses by each box's best score, then lists the best classes of each box that is left.
  void Fast() {
    const int64_t rows_per_box = d_->m_MaxClassesPerDetection;
    Require(rows_per_box > 0, "0 classes per detection are asked for");
    const Tensor peaks =
        graph_->AddReduction(ir::Reducer::kMax, {1, boxes_}, {classes_},
                             [&](const Index& at, const Index& tap) { return Score(at[1], tap[0]); });
    const Picks best = Suppress(1, d_->m_MaxDetections, peaks);
    const Tensor chosen =
        graph_->AddMap({best.scores.shape[1], classes_}, ir::DataType::kF32,
                       [&](const Index& at) { return Score(best.Position(0, at[0]), at[1]); });
    const Picks labels = PickGreedily(*graph_, chosen, rows_per_box);
    Output(best, rows_per_box, [&](const Expr& row) {
      const Expr pick = FloorDiv(row, rows_per_box);
      const Expr rank = FloorMod(row, rows_per_box);
      return Detection{Found(best, pick) && rank < classes_, best.Position(0, pick),
                       labels.Position(pick, rank), labels.Score(pick, rank)};
    });
  }

 private:
  // Class 0 of the score tensor is the background.
  Expr Score(const Expr& box, const Expr& label) const {
    return ToFloat(scores_.Exactly({0, box, label + 1}));
  }

  static Expr Found(const Picks& picks, const Expr& pick) {
    return pick < picks.scores.shape[1] && picks.Score(0, pick) > kNoScore;
  }

  // `score` is a function over [rows, boxes].
  Picks Suppress(int64_t rows, int64_t count, const ir::Graph::MapBody& score) {
    const Tensor candidates = graph_->AddMap({rows, boxes_}, ir::DataType::kF32, [&](const Index& at) {
      return Select(score(at) >= d_->m_NmsScoreThreshold, score(at), kNoScore);
    });
    return PickGreedily(*graph_, candidates, count, [&](const Expr& winner, const Expr& candidate) {
      return IntersectionOverUnion(corners_, winner, candidate) > d_->m_NmsIouThreshold;
    });
  }

  // Rows without a detection are zero.
  void Output(const Picks& picks, int64_t rows_per_pick,
              const std::function<Detection(const Expr& row)>& detection) {
    const int64_t rows = ir::ElementCount(layer_->OutputShape(1));
    Require(rows / rows_per_pick >= d_->m_MaxDetections,
            "output 1 has {} elements, too few for {} detections of {} classes each", rows,
            d_->m_MaxDetections, rows_per_pick);
    const auto field = [&](Expr Detection::*member) {
      return [&, member](const Index& at) {
        return Select(detection(at[0]).found, ToFloat(detection(at[0]).*member), 0.0F);
      };
    };
    const auto corner = [&](const Index& at) {
      return Select(detection(at[0]).found, corners_({detection(at[0]).box, at[1]}), 0.0F);
    };
    layer_->Compute({rows, 4}, corner, 0);
    layer_->Compute({rows}, field(&Detection::label), 1);
    layer_->Compute({rows}, field(&Detection::score), 2);
    const Tensor count =
        graph_->AddReduction(ir::Reducer::kSum, {1}, {picks.scores.shape[1]},
                             [&](const Index&, const Index& tap) { return Found(picks, tap[0]); });
    layer_->Compute({1}, count, 3);
  }

  Layer* layer_;
  ir::Graph* graph_;
  const armnn::DetectionPostProcessDescriptor* d_;
  Tensor corners_;
  Operand scores_;
  int64_t boxes_;
  int64_t classes_;
};

void LowerDetection(Layer& layer) {
  DetectionLowering lowering(layer);
  layer.Descriptor<armnn::DetectionPostProcessDescriptor>().m_UseRegularNms ? lowering.Regular()
                                                                            : lowering.Fast();
}

}  // namespace

Rules DetectionRules() { return {{armnn::LayerType::DetectionPostProcess, LowerDetection}}; }

}  // namespace clfuse::lowering
