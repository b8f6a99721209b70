#include "backend/host_version.hpp"

#include <link.h>

#include <armnn/Utils.hpp>
#include <armnn/Version.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "support/log.hpp"
#include "support/text.hpp"
#include "workloads/subgraph.hpp"

namespace clfuse {
namespace {

int AddVersionInFileName(dl_phdr_info* library, size_t /*size*/, void* versions) {
  constexpr std::string_view kPrefix = "libarmnn.so.";
  const std::string_view path = library->dlpi_name;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (name.starts_with(kPrefix))
    static_cast<std::vector<std::string>*>(versions)->emplace_back(name.substr(kPrefix.size()));
  return 0;
}

}  // namespace

bool CheckHostAbi() {
  // Loading us also loads the library that we were linked with. That one answers GetVersion if the host's
  // symbols are not global, as under Python, and then only the host's file name gives it away.
  std::vector<std::string> versions = {armnn::GetVersion()};
  dl_iterate_phdr(AddVersionInFileName, &versions);
  for (const std::string& version : versions) {
    const std::string_view abi = Split(version, '.').front();
    if (ParseNumber<int>(abi) == ARMNN_MAJOR_VERSION) continue;
    WarnOnce(
        fmt::format("not offering {}: clfuse was built for Arm NN 23.08 (ABI {}), and this process has an "
                    "Arm NN of ABI {}",
                    kBackendId, ARMNN_MAJOR_VERSION, abi));
    return false;
  }
  return true;
}

}  // namespace clfuse
