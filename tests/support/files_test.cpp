#include "support/files.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>

#include <thread>
#include <vector>

#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

TEST_CASE("a missing file reads as empty, and what is not a file is an error") {
  const ScratchFolder folder;
  CHECK(ReadFile(folder / "missing").empty());
  CHECK_THROWS_WITH(ReadFile(folder.Path()), doctest::Contains("not a regular file"));
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  CHECK_THROWS_WITH(ReadFile(folder / "pipe"), doctest::Contains("not a regular file"));
}

TEST_CASE("replacing a file keeps its mode and its links, and a failure names the cause") {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  ReplaceFile(folder / "file", "first", 0600);
  ReplaceFile(folder / "file", "second");
  CHECK(fs::status(folder / "file").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  fs::create_symlink(folder / "file", folder / "link");
  ReplaceFile(folder / "link", "3");
  CHECK(ReadFile(folder / "file") == "3");
  CHECK_THROWS_WITH(ReplaceFile(folder / "no/file", "x"), doctest::Contains("no/file: No such file"));
}

TEST_CASE("readers never see half of what two writers replace") {
  const ScratchFolder folder;
  const std::string a(200000, 'a');
  const std::string b(100000, 'b');
  ReplaceFile(folder / "file", a);
  const auto write = [&](const std::string& contents) {
    for (int i = 0; i < 30; ++i) ReplaceFile(folder / "file", contents);
  };
  const std::jthread first(write, a);
  const std::jthread second(write, b);
  for (int i = 0; i < 100; ++i) {
    const std::string read = ReadFile(folder / "file");
    CHECK((read == a || read == b));
  }
}

TEST_CASE("appended lines stay whole, also after a last line without an end") {
  const ScratchFolder folder;
  ReplaceFile(folder / "file", "theirs");
  {
    std::vector<std::jthread> writers;
    for (int i = 0; i < 4; ++i) {
      writers.emplace_back([&] {
        for (int line = 0; line < 25; ++line) AppendLine(folder / "file", "ours");
      });
    }
  }
  std::string expected = "theirs\n";
  for (int i = 0; i < 100; ++i) expected += "ours\n";
  CHECK(ReadFile(folder / "file") == expected);
}

}  // namespace
}  // namespace clfuse::test
