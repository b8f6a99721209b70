clfuse_test(support)
clfuse_embed(support_tests clfuse::test ${PROJECT_SOURCE_DIR}/docs/options.md)
