// Prints the best class of a float32 TFLite classifier for a file of raw input.
//
//   classify MODEL.tflite INPUT.bin
#include <algorithm>
#include <armnn/ArmNN.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: classify MODEL.tflite INPUT.bin");
  const auto parser = armnnTfLiteParser::ITfLiteParser::Create();
  const armnn::INetworkPtr network = parser->CreateNetworkFromBinaryFile(argv[1]);
  auto [input_id, input_info] =
      parser->GetNetworkInputBindingInfo(0, parser->GetSubgraphInputTensorNames(0).at(0));
  const auto [output_id, output_info] =
      parser->GetNetworkOutputBindingInfo(0, parser->GetSubgraphOutputTensorNames(0).at(0));
  if (output_info.GetDataType() != armnn::DataType::Float32)
    throw std::runtime_error("the model's output is not float32");

  std::ifstream file(argv[2], std::ios::binary);
  const std::vector<char> input(std::istreambuf_iterator<char>(file), {});
  if (input.size() != input_info.GetNumBytes())
    throw std::runtime_error("the input must be a file of " + std::to_string(input_info.GetNumBytes()) +
                             " bytes");

  armnn::IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = CLFUSE_PLUGIN_DIR;  // the only line that mentions clfuse
  const armnn::IRuntimePtr runtime = armnn::IRuntime::Create(options);
  armnn::NetworkId id = 0;
  std::string error;
  auto optimized = armnn::Optimize(*network, {"GpuAcc", "CpuRef"}, runtime->GetDeviceSpec());
  if (runtime->LoadNetwork(id, std::move(optimized), error) != armnn::Status::Success)
    throw std::runtime_error(error);

  std::vector<float> scores(output_info.GetNumElements());
  input_info.SetConstant();
  if (runtime->EnqueueWorkload(id, {{input_id, {input_info, input.data()}}},
                               {{output_id, {output_info, scores.data()}}}) != armnn::Status::Success) {
    throw std::runtime_error("the inference failed");
  }
  const auto best = std::max_element(scores.begin(), scores.end());
  std::printf("class %td, score %.4f\n", best - scores.begin(), *best);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
