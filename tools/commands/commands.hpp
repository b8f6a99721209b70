#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/data/inputs.hpp"
#include "tools/hosts/open.hpp"

namespace clfuse::tools {

// The command line. main.cpp says what each field means, and which commands take it.
struct Arguments {
  std::vector<std::string> models;
  ModelOptions model;
  InputOptions inputs;
  Target target;
  bool json = false;

  std::string output_folder;
  std::string labels;
  size_t top = 5;

  std::optional<double> tolerance;
  std::optional<int> steps;
  std::vector<std::string> expected;

  size_t runs = 200;
  double seconds = 10;
  bool times_cpu = true;
  std::vector<std::string> peers;
  std::string markdown;
  std::string chart;
  std::string trace;

  std::string source_folder;
  std::string html;

  int tuning_level = 2;
};

// Each prints its result, as text or JSON, and returns the exit status. A failure is thrown.
int Devices(const Arguments& arguments);
int Run(const Arguments& arguments);
int Check(const Arguments& arguments);
int Bench(const Arguments& arguments);
int Explain(const Arguments& arguments);
int Tune(const Arguments& arguments);

}  // namespace clfuse::tools
