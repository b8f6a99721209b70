#include "runtime/warpgroup_target.hpp"

#include <string>
#include <string_view>

#include "support/error.hpp"

namespace clfuse {

std::optional<ProgramBinary> WithWarpgroupTarget(const ProgramBinary& ptx) {
  constexpr std::string_view kMark = "//sm_90a";
  constexpr std::string_view kTarget = ".target sm_90";
  std::string text(ptx.begin(), ptx.end());
  if (text.find(kMark) == std::string::npos) return std::nullopt;
  for (size_t at = 0; (at = text.find(kMark, at)) != std::string::npos;)
    text.replace(at, kMark.size(), kMark.size(), ' ');
  const size_t target = text.find(kTarget);
  if (target == std::string::npos) Fail("the program's binary is no PTX for sm_90");
  if (text[target + kTarget.size()] != 'a') text.insert(target + kTarget.size(), "a");
  return ProgramBinary(text.begin(), text.end());
}

}  // namespace clfuse
