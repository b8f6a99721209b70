// Every contraction skeleton, on sizes that fill no tile, against sums made on the host.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <map>

#include "compiler/compile.hpp"
#include "compiler/schedule/schedule_text.hpp"
#include "runtime/device.hpp"
#include "runtime/executable.hpp"
#include "tuning/measure.hpp"

namespace clfuse::test {
namespace {

// A padded convolution of bytes with zero points. Its sums are exact in floats too.
struct ByteConvolution {
  static constexpr int kSize = 3;
  static constexpr int kImageZero = 131;
  static constexpr int kWeightZero = -5;

  int height;
  int width;
  int inputs;
  int outputs;
  ir::ValueType arithmetic;
  // Whether a float product decodes the weights' bytes itself.
  bool has_narrow_weights = false;

  static uint8_t Pixel(int place) { return static_cast<uint8_t>(place * 73 + place / 7); }
  static int8_t Weight(int place) { return static_cast<int8_t>(place * 29 % 101 - 50); }

  ir::Graph Build() const {
    ir::Graph graph;
    const auto data = std::make_shared<std::vector<int8_t>>();
    for (int i = 0; i < outputs * kSize * kSize * inputs; ++i) data->push_back(Weight(i));
    const ir::Tensor image = graph.AddInput({height, width, inputs}, ir::DataType::kU8);
    const auto floats = std::make_shared<std::vector<float>>(data->begin(), data->end());
    const ir::Shape shape{outputs, kSize, kSize, inputs};
    const ir::Tensor weights = arithmetic == ir::ValueType::kInt || has_narrow_weights
                                   ? graph.AddConstant(shape, ir::DataType::kS8, {data, data->data()})
                                   : graph.AddConstant(shape, ir::DataType::kF32, {floats, floats->data()});
    const ir::Tensor sums = graph.AddContraction(
        {1, height, width, outputs}, {kSize, kSize, inputs},
        [&](const ir::Index& at, const ir::Index& tap) {
          const ir::Index source{at[1] + tap[0] - 1, at[2] + tap[1] - 1, tap[2]};
          const ir::Expr pixel = Convert(image(source) - ir::Parameter(kImageZero), arithmetic);
          return Select(Within(source[0], height) && Within(source[1], width), pixel, 0);
        },
        [&](const ir::Index& at, const ir::Index& tap) {
          return weights({at[3], tap[0], tap[1], tap[2]}) - ir::Parameter(kWeightZero);
        });
    graph.AddOutput(graph.AddMap(sums.shape, ir::DataType::kS32, sums));
    return graph;
  }

  std::vector<int32_t> Expected() const {
    const int terms = kSize * kSize * inputs;
    std::vector<int32_t> sums;
    for (int place = 0; place < height * width * outputs; ++place) {
      int32_t& sum = sums.emplace_back();
      for (int term = 0; term < terms; ++term) {
        const int y = place / outputs / width + term / inputs / kSize - 1;
        const int x = place / outputs % width + term / inputs % kSize - 1;
        if (y < 0 || y >= height || x < 0 || x >= width) continue;
        sum += (Pixel((y * width + x) * inputs + term % inputs) - kImageZero) *
               (Weight(place % outputs * terms + term) - kWeightZero);
      }
    }
    return sums;
  }
};

// Keeps, for each skeleton, the first candidate with split-K and the first without.
class SkeletonSampler : public ScheduleChooser {
 public:
  size_t Choose(const ScheduleChoice& choice) override {
    for (size_t i = 0; i < choice.candidates.size(); ++i) {
      const std::string text = Describe(choice.candidates[i]);
      const std::string sort =
          text.substr(0, text.find(' ')) + (text.find("split_k=1 ") == std::string::npos ? " split" : "");
      if (!plans.contains(sort)) plans.emplace(sort, choice.trial(i));
    }
    return 0;
  }

  std::map<std::string, Plan> plans;
};

struct Bench {
  Options options{.cache = false, .poison = true};
  std::shared_ptr<Device> device = Device::Open("");
  std::shared_ptr<Queue> queue = std::make_shared<Queue>(device, options);
  Programs programs{device, options};

  std::vector<int32_t> Run(const Plan& plan) {
    programs.Build(plan);
    const auto allocator = MakeDeviceAllocator(queue, options);
    const auto image = allocator->Allocate(plan.blocks[plan.inputs[0]].bytes, Allocator::Usage::kTransfer);
    const auto sums = allocator->Allocate(plan.blocks[plan.outputs[0]].bytes, Allocator::Usage::kTransfer);
    std::generate_n(static_cast<uint8_t*>(image->Map()), image->Bytes(),
                    [place = 0]() mutable { return ByteConvolution::Pixel(place++); });
    image->Unmap();
    Executable(plan, programs, queue, *allocator, options)
        .Run(std::array{image.get()}, std::array{sums.get()});
    const auto* first = static_cast<const int32_t*>(sums->Map());
    const size_t count = sums->Bytes() / sizeof(int32_t);
    std::vector<int32_t> result(first, first + count);
    sums->Unmap();
    return result;
  }
};

void CheckSkeletons(const ByteConvolution& convolution, std::string_view family, int compute_units,
                    const std::vector<std::string>& wanted) {
  Bench bench;
  SkeletonSampler sampler;
  DeviceProfile profile = ProfileAs(bench.device->Info().profile, family);
  profile.compute_units = compute_units;
  Compile(convolution.Build(), profile, {.chooser = &sampler});
  for (const std::string& sort : wanted) REQUIRE_MESSAGE(sampler.plans.contains(sort), sort);
  const std::vector<int32_t> expected = convolution.Expected();
  for (const auto& entry : sampler.plans) {
    CHECK_MESSAGE(bench.Run(entry.second) == expected, entry.second.run.at(0).schedule);
  }
}

TEST_CASE("float skeletons give the host's sums") {
  CheckSkeletons({11, 13, 20, 22, ir::ValueType::kFloat}, "nvidia", 64,
                 {"direct_fma split", "staged_fma split", "computed_fma split"});
  CheckSkeletons({61, 63, 3, 62, ir::ValueType::kFloat}, "other", 1,
                 {"direct_fma", "staged_fma", "computed_fma"});
  CheckSkeletons({11, 13, 6, 21, ir::ValueType::kFloat}, "cpu", 2, {"direct_fma"});
}

TEST_CASE("every candidate agrees with the default around 512 filters") {
  struct Measurer : ScheduleChooser {
    size_t Choose(const ScheduleChoice& choice) override {
      CHECK(MeasureCandidates(device, {}, choice, SIZE_MAX).microseconds.size() == choice.candidates.size());
      candidates += choice.candidates.size();
      return 0;
    }

    std::shared_ptr<Device> device = Device::Open("");
    size_t candidates = 0;
  } measurer;
  for (const int filters : {511, 512, 513}) {
    const ByteConvolution convolution{7, 7, 8, filters, ir::ValueType::kFloat};
    Compile(convolution.Build(), measurer.device->Info().profile, {.chooser = &measurer});
  }
  CHECK(measurer.candidates > 30);
  CheckSkeletons({7, 7, 32, 513, ir::ValueType::kFloat}, "nvidia", 64,
                 {"direct_fma split", "staged_fma split", "computed_fma split"});
}

TEST_CASE(
    "Winograd's form is offered to the tuner, comes first only on a CPU, and agrees with the direct one") {
  struct Measurer : ScheduleChooser {
    size_t Choose(const ScheduleChoice& choice) override {
      if (!choice.key.starts_with("window_")) return 0;
      CHECK(MeasureCandidates(device, {.fast_math = true}, choice, SIZE_MAX).microseconds.size() == 2);
      first = Describe(choice.candidates.front());
      return first == "winograd" ? 0 : 1;
    }

    std::shared_ptr<Device> device = Device::Open("");
    std::string first;
  };
  // Halving and adding these small integers is exact.
  const ByteConvolution convolution{9, 14, 16, 513, ir::ValueType::kFloat};
  for (const std::string family : {"cpu", "mali"}) {
    Measurer measurer;
    const DeviceProfile profile = ProfileAs(measurer.device->Info().profile, family);
    const Plan plan = Compile(convolution.Build(), profile, {.fast_math = true, .chooser = &measurer});
    CHECK(measurer.first == (family == "cpu" ? "winograd" : "direct"));
    CHECK(plan.prepare.size() == 2);
    CHECK(Bench().Run(plan) == convolution.Expected());
  }
}

TEST_CASE("products that decode their weights give the host's sums") {
  const ByteConvolution convolution{11, 13, 20, 22, ir::ValueType::kFloat, true};
  CheckSkeletons(convolution, "nvidia", 64, {"direct_inner split", "staged_inner split"});
  CheckSkeletons(convolution, "cpu", 2, {"direct_inner"});
}

TEST_CASE("dot products give the host's sums") {
  CheckSkeletons({11, 13, 20, 22, ir::ValueType::kInt}, "nvidia", 64,
                 {"direct_dot split", "staged_dot split"});
  CheckSkeletons({31, 33, 16, 12, ir::ValueType::kInt}, "mali", 1, {"direct_dot"});
}

}  // namespace
}  // namespace clfuse::test
