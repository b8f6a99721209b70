clfuse_library(support fmt::fmt spdlog::spdlog third_party::opencl third_party::xxhash Threads::Threads)
