#pragma once

#include <string_view>

namespace clfuse::tools {

// What the Exif data of a JPEG or PNG file says: from 1, upright, to 8. It is 1 if there is none to read.
int OrientationOf(std::string_view file);

}  // namespace clfuse::tools
