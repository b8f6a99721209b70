#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

namespace clfuse {

// All of these throw Error with the path and the system's reason.

// The whole of a regular file, and "" for one that does not exist.
std::string ReadFile(const std::string& path);
// Readers see the old contents or the new, never a part. A link, a device, or a file in a folder that we may
// not write is written in place. A file that exists keeps its mode.
void ReplaceFile(const std::string& path, std::string_view contents, mode_t mode = 0666);
// Adds `line` and a newline, on a line of its own, safely beside other processes that do the same.
void AppendLine(const std::string& path, std::string_view line);

// These take the whole file, and leave the descriptor open and its offset alone.
std::string ReadDescriptor(int descriptor);
void ReplaceDescriptor(int descriptor, std::string_view contents);

}  // namespace clfuse
