# cmake -DPAGES=FILE;... -DOUTPUT=FILE -P extract.cmake: writes the pages' C++ blocks as one program, which runs the README's.
set(includes "#include \"tests/docs/context.hpp\"\n")
set(count 0)
foreach(page IN LISTS PAGES)
  file(READ ${page} rest)
  set(line 1)
  while(rest MATCHES "```cpp\n(([^`]+|`[^`])*)```")
    set(block "${CMAKE_MATCH_1}")
    string(FIND "${rest}" "```cpp\n" start)
    math(EXPR start "${start} + 7")
    string(SUBSTRING "${rest}" 0 ${start} before)
    string(SUBSTRING "${rest}" ${start} -1 rest)
    string(REGEX REPLACE "[^\n]" "" breaks "${before}")
    string(LENGTH "${breaks}" skipped)
    math(EXPR line "${line} + ${skipped}")
    math(EXPR count "${count} + 1")

    string(REGEX MATCHALL "#include [<\"][^>\"]+." directives "${block}")
    foreach(directive IN LISTS directives)
      string(APPEND includes "${directive}\n")
      string(REPLACE "${directive}" "" block "${block}")
    endforeach()
    string(APPEND functions "struct Block${count} : clfuse::test::Context { void Run(); };
void Block${count}::Run() {
#line ${line} \"${page}\"
${block}}
")
    if(page MATCHES "README.md$")
      string(APPEND calls "  Block${count}{{*network}}.Run();\n")
    endif()
  endwhile()
endforeach()

if(count EQUAL 0)
  message(FATAL_ERROR "No page has a block of C++: ${PAGES}")
endif()
file(WRITE ${OUTPUT} "${includes}${functions}int main() {
  const armnn::INetworkPtr network = clfuse::test::Rectifier();
${calls}}\n")
