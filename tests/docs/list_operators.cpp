// Prints docs/operators.md, from each host's table of rules.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>
#include <set>

#include "hosts/litert/known_operators.hpp"
#include "hosts/onnxruntime/known_operators.hpp"
#include "layer_support/known_operators.hpp"

namespace {

constexpr std::string_view kHead = R"(# Operators

`scripts/list-operators` writes this page. An asterisk marks a custom operator, or the domain `com.microsoft`.
A form that clfuse cannot compute rightly stays with the host, and `clfuse explain` gives the reason.

||[ONNX Runtime](onnxruntime.md)|[LiteRT](litert.md)|[Arm NN](armnn.md#layers-and-types)|
|---|---|---|---|
)";

std::string Marked(const std::string& name) {
  const size_t prefix = name.find_last_of(". ");
  return prefix == std::string::npos ? name : name.substr(prefix + 1) + "\\*";
}

}  // namespace

int main() {
  const std::array hosts{clfuse::ort::KnownOperators(), clfuse::litert::KnownOperators(),
                         clfuse::lowering::KnownOperators()};
  std::map<char, std::array<std::set<std::string>, 3>> rows;
  for (size_t host = 0; host < hosts.size(); ++host) {
    for (const std::string& name : hosts[host]) rows[Marked(name).front()][host].insert(Marked(name));
  }
  fmt::print("{}", kHead);
  for (const auto& [letter, cells] : rows) {
    fmt::print("|{}|", letter);
    for (const std::set<std::string>& names : cells) fmt::print("{}|", fmt::join(names, ", "));
    fmt::print("\n");
  }
}
