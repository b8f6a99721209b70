#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/driver/test_driver.hpp"
#include "tests/support/scratch.hpp"
#include "tools/board/board_report.hpp"

namespace clfuse::test {
namespace {

nlohmann::json BoardReport(const std::vector<std::string>& only) {
  const ScratchFolder folder;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> progress(std::tmpfile(), std::fclose);
  const bool passed = board::WriteBoardReport({.path = folder / "report", .only = only}, progress.get());
  auto report = nlohmann::json::parse(ReadFile(folder / "report"));
  CHECK(report["version"] == 1);
  CHECK(report["passed"] == passed);
  CHECK(report["running"].is_null());
  return report;
}

TEST_CASE("the board report tells a right answer from a wrong one, and from a kernel that does not build") {
  const std::pair<const char*, const char*> cases[] = {
      {"", "ok"}, {"#undef sin\n#define sin(x) (x)\n", "wrong"}, {"#error planted\n", "failed"}};
  for (const auto& [prelude, verdict] : cases) {
    TestDriver driver;
    driver.SetPrelude(prelude);
    const nlohmann::json report = BoardReport({"check/map/float32"});
    CHECK(report["passed"] == (verdict == std::string("ok")));
    CHECK(report["findings"].at(0)["item"] == "check/map/float32");
    CHECK(report["findings"].at(0)["verdict"] == verdict);
  }
}

TEST_CASE("the board report tries each import route by itself") {
  const TestDriver driver("arm");
  const nlohmann::json report = BoardReport({"memory/host"});
  std::vector<std::string> routes;
  for (const auto& finding : report["findings"]) {
    CHECK(finding["verdict"] == "ok");
    routes.push_back(finding["part"]);
  }
  CHECK(routes == std::vector<std::string>{"cl_arm_import_memory", "CL_MEM_USE_HOST_PTR", "a staged copy"});
  CHECK(driver.calls("clImportMemoryARM") == 2);
  CHECK(driver.violations() == "");
}

TEST_CASE("the board report refuses an unknown item, or a place that it cannot write, before any work") {
  const TestDriver driver;
  CHECK_THROWS_WITH(BoardReport({"check/ma"}), doctest::Contains("there is no item \"check/ma\""));
  const ScratchFolder folder;
  CHECK_THROWS_WITH(board::WriteBoardReport({.path = folder / "missing/report"}, stdout),
                    doctest::Contains("missing/report"));
  CHECK(driver.calls("clBuildProgram") == 0);
}

}  // namespace
}  // namespace clfuse::test
