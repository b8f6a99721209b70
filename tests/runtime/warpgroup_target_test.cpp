#include "runtime/warpgroup_target.hpp"

#include <doctest/doctest.h>

#include <string>

#include "support/error.hpp"

namespace clfuse::test {
namespace {

std::string Retargeted(const std::string& ptx) {
  const std::optional<ProgramBinary> binary = WithWarpgroupTarget({ptx.begin(), ptx.end()});
  return binary ? std::string(binary->begin(), binary->end()) : "unchanged";
}

TEST_CASE("marked instructions are enabled, and get their target") {
  CHECK(Retargeted(".target sm_90, texmode\n//sm_90a a;\n// b\n//sm_90a c;") ==
        ".target sm_90a, texmode\n         a;\n// b\n         c;");
  CHECK(Retargeted(".target sm_90a\n//sm_90a a;") == ".target sm_90a\n         a;");
  CHECK(Retargeted(".target sm_90\na;") == "unchanged");
  CHECK_THROWS_AS(Retargeted(".target sm_89\n//sm_90a a;"), Error);
}

}  // namespace
}  // namespace clfuse::test
