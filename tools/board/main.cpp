#include <getopt.h>

#include "support/log.hpp"
#include "tools/board/board_report.hpp"

namespace {

constexpr const char* kUsage = R"(Usage: clfuse-board [OPTION...] [ITEM...]
Checks and times an OpenCL device, and writes a report to send to clfuse's developers.

  -o, --output FILE  where the report goes [clfuse-board.json]
  -d, --device D     an index, gpu, cpu, or part of a name
  -l, --list         names the items. An ITEM may also be a group, such as check or check/map
  -h, --help

The exit status is 1 if an answer was wrong or an item failed, and 2 if there is no report.
)";

constexpr option kFlags[] = {{"output", required_argument, nullptr, 'o'},
                             {"device", required_argument, nullptr, 'd'},
                             {"list", no_argument, nullptr, 'l'},
                             {"help", no_argument, nullptr, 'h'},
                             {}};

}  // namespace

int main(int argc, char** argv) try {
  clfuse::board::Request request;
  clfuse::ApplyEnvironment(request.options);
  clfuse::SetLogLevel(request.options.log_level);
  for (int flag = 0; (flag = getopt_long(argc, argv, "o:d:lh", kFlags, nullptr)) != -1;) {
    if (flag == 'o') {
      request.path = optarg;
    } else if (flag == 'd') {
      request.options.device = optarg;
    } else {
      std::fputs(flag == 'l' ? clfuse::board::ListItems().c_str() : kUsage, flag == '?' ? stderr : stdout);
      return flag == '?' ? 2 : 0;
    }
  }
  request.only.assign(argv + optind, argv + argc);
  return WriteBoardReport(request, stdout) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "clfuse-board: %s\n", error.what());
  return 2;
}
