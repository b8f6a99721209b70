#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // Tests leave the user's cache alone, and saving a program makes PoCL compile it twice.
  setenv("CLFUSE_CACHE", "off", /*overwrite=*/0);
  return doctest::Context(argc, argv).run();
}
