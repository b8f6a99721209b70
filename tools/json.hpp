#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace clfuse::tools {

using Json = nlohmann::ordered_json;

// Names from a model may be any bytes; what is not UTF-8 becomes U+FFFD.
inline std::string DumpJson(const Json& json) {
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace clfuse::tools
