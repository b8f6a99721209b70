#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/expr.hpp"
#include "support/hash.hpp"

namespace clfuse {

// One device buffer. Inputs and outputs need only the alignment of their element, and no kernel touches a
// byte past them. The other blocks start on a multiple of kBlockAlignment.
struct Block {
  enum class Role : uint8_t {
    kInput,
    kOutput,
    // Written by the prepare phase, and read by every run.
    kWeights,
    // What each job of the prepare phase needs only while it runs.
    kPreparation,
    // Auxiliary tensors. Its contents mean nothing between runs.
    kArena,
    // One uint for megakernels. It starts as zero, and each launch leaves it so.
    kCounter,
  };

  Role role = Role::kArena;
  size_t bytes = 0;
  // Of an input or output.
  ir::DataType type = ir::DataType::kU8;
  // Of an input or output: a run's sizes say how much of it there is, and `bytes` is the most.
  bool has_lengths = false;
  // Of weights: equal for equal contents, in any plan. And the jobs of the prepare phase that fill them.
  Digest contents{};
  std::vector<size_t> jobs{};
};

inline constexpr size_t kBlockAlignment = 128;

// Host data that must be in a block before the launches of its job.
struct Upload {
  size_t block = 0;
  size_t offset = 0;
  size_t bytes = 0;
  std::shared_ptr<const void> data;
  size_t job = 0;
};

// Any set of a plan's kernels, joined after its prelude, is a valid program. The name is made from a hash of
// the source, so equal names mean equal kernels, across plans too.
struct Kernel {
  std::string name;
  std::string source;
};

// A one-dimensional launch. Its arguments are `blocks`, as buffers, and then `scalars`, as uints.
struct Launch {
  // A scalar that is an offset into an input or output. A run adds the byte of its buffer at which that
  // starts.
  struct Offset {
    size_t scalar = 0;
    size_t block = 0;
  };

  // A scalar that a run's sizes decide. It starts at its value for the largest ones.
  struct LiveScalar {
    size_t scalar = 0;
    ir::Expr value;
  };

  size_t kernel = 0;
  std::vector<size_t> blocks;
  std::vector<uint32_t> scalars;
  std::vector<Offset> offsets;
  size_t groups = 1;
  size_t group_size = 1;
  // In a plan with sizes: how many of the groups a run must start, and no more. At the largest sizes, all.
  std::optional<ir::Expr> live_groups{};
  std::vector<LiveScalar> live_scalars{};
  // In the prepare phase.
  size_t job = 0;

  // For reports: the user's layers that it computes, the shapes that it stores, how, and the least work and
  // traffic that this takes.
  std::vector<std::string> layers;
  std::vector<ir::Shape> results;
  std::string schedule;
  double flops = 0;
  double bytes = 0;
};

// For reports: a tensor that lives from one launch of the run phase to another, with the kArena blocks laid
// end to end.
struct ArenaTensor {
  size_t first = 0;
  size_t last = 0;
  size_t offset = 0;
  size_t bytes = 0;
  // As it is stored.
  ir::Shape shape{};
  ir::DataType type = ir::DataType::kU8;
  // The graph's layer that computes it, or -1 for one of the compiler's own.
  int layer = -1;
};

// A compiled graph: the compiler's only contract with the runtime. Launches run in order.
struct Plan {
  std::string prelude;
  std::string build_options;
  // No two are the same.
  std::vector<Kernel> kernels;

  std::vector<Block> blocks;
  // The block of each input and output of the graph.
  std::vector<size_t> inputs;
  std::vector<size_t> outputs;

  // Both in the order of their jobs.
  std::vector<Upload> uploads;
  std::vector<Launch> prepare;
  std::vector<Launch> run;

  // Which of the profile's probed features the kernels need.
  bool uses_dot_product = false;
  bool uses_matrix_instructions = false;
  bool uses_shuffle = false;
  bool uses_half = false;
  bool uses_warpgroups = false;
  bool uses_megakernels = false;

  // All kArena blocks together, and the peak of live aligned bytes, which no placement can beat.
  size_t arena_bytes = 0;
  size_t arena_lower_bound_bytes = 0;
  std::vector<ArenaTensor> arena;
};

}  // namespace clfuse
