#include <doctest/doctest.h>

#include "tests/tools/workspace.hpp"
#include "tools/data/npy.hpp"

namespace clfuse::test {
namespace {

TEST_CASE("run computes a .tflite model on the plugin, and labels its largest values") {
  const Workspace space;
  space.Write("relu.tflite", ReluTfLiteFile());
  space.Write("x.bin", BytesOf<float>({0.5, -1, 3, 2}));
  space.Write("labels.txt",
              "\xEF\xBB\xBF"
              "ant\r\nbee\r\ncat \"Tom\"\r\ndog\r\n\r\n");
  const tools::Json result =
      space.Result("run relu.tflite -i x=x.bin --labels labels.txt --top 3 -o out --on GpuAcc");
  CHECK(result["outputs"][0]["top"] ==
        tools::Json::parse(R"([{"index": 2, "value": 3, "label": "cat \"Tom\""},
      {"index": 3, "value": 2, "label": "dog"}, {"index": 0, "value": 0.5, "label": "ant"}])"));
  CHECK(space.Read("out/output_0.npy").ends_with(BytesOf<float>({0.5, 0, 3, 2})));
  CHECK(tools::DecodeNpy(space.Read("out/output_0.npy")).shape == std::vector<size_t>{1, 4});
  CHECK(Contains(space.Command("run relu.tflite -i x.bin --labels labels.txt").out, "  dog\n"));

  space.Write("short.txt", "ant\nbee\n");
  space.CheckRefused("run relu.tflite --labels short.txt", {"2 labels", "4 classes"});
  space.CheckRefused("run relu.tflite -o x.bin/out", {"x.bin/out"});
}

TEST_CASE("--labels names a detector's classes") {
  const Workspace space;
  const auto run = [&](const std::vector<std::pair<armnn::TensorInfo, std::vector<float>>>& outputs) {
    Network net;
    std::string inputs;
    for (const auto& [info, values] : outputs) {
      net.Output(net.Add(net->AddReshapeLayer(info.GetShape()), {net.Input(info)}));
      const std::string file = std::to_string(inputs.size());
      space.Write(file, BytesOf(values));
      inputs += " -i " + file;
    }
    space.Save("detector.armnn", net);
    return space.Result("run detector.armnn --on CpuRef --labels labels.txt" + inputs);
  };
  // Scores, boxes, how many of them count, and classes.
  space.Write("labels.txt", "???\nant\nbee\ncat\ndog\n");
  const tools::Json found = run({{Info({1, 3}), {0.5, 0.75, 0.875}},
                                 {Info({1, 3, 4}), {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
                                 {Info({1}), {2}},
                                 {Info({1, 3}), {0, 3, 1}}})["detections"];
  CHECK(found == tools::Json::parse(R"([{"class": 3, "score": 0.75, "box": [4, 5, 6, 7], "label": "dog"},
                                        {"class": 0, "score": 0.5, "box": [0, 1, 2, 3], "label": "ant"}])"));

  // Two raw candidates, each a column of a box and three classes.
  space.Write("labels.txt", "ant\nbee\ncat\n");
  const tools::Json best =
      run({{Info({1, 7, 2}), {9, 9, 9, 9, 9, 9, 9, 9, 0, 0, 0, 0.5, 0, 0}}})["outputs"][0]["top"][0];
  CHECK(best == tools::Json::parse(R"({"index": 11, "value": 0.5, "label": "bee"})"));
}

TEST_CASE("inputs go by name or by position") {
  const Workspace space;
  Network net;
  const auto input = [&](int id, const char* name) {
    return net.Connect(net->AddInputLayer(id, name), {}, {Info({1})})[0];
  };
  const Value left = input(0, "left"), right = input(1, "right");
  net.Output(net.Binary(armnn::BinaryOperation::Sub, left, right));
  space.Save("sub.armnn", net);
  space.Write("5", BytesOf<float>({5}));
  space.Write("3", BytesOf<float>({3}));
  const auto difference = [&](const std::string& inputs) {
    return space.Result("run sub.armnn --on CpuRef " + inputs)["outputs"][0]["top"][0]["value"].get<double>();
  };
  CHECK(difference("-i 5 -i 3") == 2);
  CHECK(difference("-i right=5 -i left=3") == -2);
  CHECK(difference("-i 5 -i left=3") == -2);
  space.CheckRefused("run sub.armnn -i 5", {"'left', 'right'", "1 came"});
  space.CheckRefused("run sub.armnn -i left=5 -i left=3", {"'left' is given twice"});
  space.CheckRefused("run sub.armnn -i up=5 -i 3", {"no input 'up'", "'left', 'right'"});
}

TEST_CASE("a missing or damaged model gives one line that names the cause") {
  const Workspace space;
  space.Write("empty.tflite", "");
  space.Write("text.tflite", "<html>Not found</html>");
  space.Write("text.armnn", "<html>Not found</html>");
  space.Write("lfs.tflite", "version https://git-lfs.github.com/spec/v1\n");
  space.Write("cut.tflite", ReluTfLiteFile().substr(0, 60));
  space.CheckRefused("run absent.tflite", {"absent.tflite", "No such file"});
  space.CheckRefused("run 'two\nlines.tflite'", {"two\\x0alines"});
  space.CheckRefused("run .", {"folder"});
  space.CheckRefused("check empty.tflite", {"0 bytes"});
  space.CheckRefused("bench text.tflite", {"not a .tflite or .armnn model"});
  space.CheckRefused("explain text.armnn", {"text.armnn is damaged"});
  space.CheckRefused("run lfs.tflite", {"Git LFS"});
  space.CheckRefused("tune cut.tflite", {"cut.tflite is damaged"});
  space.CheckRefused("run builtin:alexnet", {"'alexnet'", "mobilenet_v2"});
}

TEST_CASE("a wrong option is refused by name") {
  const Workspace space;
  space.Write("relu.tflite", ReluTfLiteFile());
  space.CheckRefused("run", {"model is required"});
  space.CheckRefused("run relu.tflite --fast", {"--fast"});
  space.CheckRefused("bench relu.tflite --runs 0", {"--runs"});
  space.CheckRefused("run relu.tflite --batch 2", {"only to built-in"});
  space.CheckRefused("run relu.tflite --on NpuAcc", {"'NpuAcc'", "CpuRef, GpuAcc"});
  space.CheckRefused("run relu.tflite --backends absent", {"no backend folder"});
  space.CheckRefused("run relu.tflite --preload ./absent.so", {"absent.so"});
  space.CheckRefused("bench relu.tflite --beside GpuAcc@absent.so", {"absent.so"});
}

}  // namespace
}  // namespace clfuse::test
