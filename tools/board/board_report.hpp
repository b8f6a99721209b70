#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "support/options.hpp"

namespace clfuse::board {

struct Request {
  Options options;
  std::string path = "clfuse-board.json";
  // The items of these names, or in these groups, such as "check" or "check/map". Empty is the usual set.
  std::vector<std::string> only{};
};

// One on each line.
std::string ListItems();

// Runs the items, prints each finding to `progress`, and keeps the file at `path` up to date. Returns whether
// nothing was wrong or failed. Throws if there is no such item or device, or the file cannot be written.
bool WriteBoardReport(const Request& request, std::FILE* progress);

}  // namespace clfuse::board
