# cmake -DINPUT=FILE -DOUTPUT=HEADER -DNAMESPACE=NAME -P embed.cmake: see clfuse_embed in targets.cmake.
cmake_path(GET INPUT STEM stem)
string(REPLACE _ ";" words ${stem})
set(name k)
foreach(word IN LISTS words)
  string(SUBSTRING ${word} 0 1 initial)
  string(SUBSTRING ${word} 1 -1 rest)
  string(TOUPPER ${initial} initial)
  string(APPEND name ${initial}${rest})
endforeach()

file(READ ${INPUT} text)
file(WRITE ${OUTPUT} "#pragma once

#include <string_view>

namespace ${NAMESPACE} {
inline constexpr std::string_view ${name} = R\"embedded(${text})embedded\";
}
")
