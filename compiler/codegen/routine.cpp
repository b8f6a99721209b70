#include "compiler/codegen/routine.hpp"

#include <fmt/format.h>

#include "compiler/codegen/skeleton.hpp"

namespace clfuse {

Kernel Routine::AsKernel() const {
  std::string text = "const uint launched_group = get_group_id(0);\n";
  for (const LocalArray& array : arrays) {
    text += fmt::format("__local {} {}[{}] __attribute__((aligned({})));\n", array.type, array.name,
                        array.elements, array.alignment);
  }
  text += opening + prefetches + body;
  const std::string head = fmt::format("__kernel __attribute__((reqd_work_group_size({}, 1, 1))) {}\nvoid ",
                                       group_size, attribute);
  const std::string tail = fmt::format("({}) {{\n{}}}\n", fmt::join(parameters, ", "), Indent(text, 2));
  const std::string name = "k_" + ToHex(Hash(head + tail)).substr(0, 24);
  return {name, head + name + tail};
}

}  // namespace clfuse
