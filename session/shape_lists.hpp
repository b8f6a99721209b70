#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "session/lowered_partition.hpp"

// Signatures as text: in the option Shapes, and in the cache.
namespace clfuse {

// An input of a partition, as its model declares it.
struct DeclaredInput {
  std::string name;
  // What holds unless the option says otherwise; -1 where it must.
  ir::Shape shape;
  // The model's own name for each axis, or none.
  std::vector<std::string> dimensions{};
};

// One entry of the option, for one partition.
struct WantedShapes {
  // Without ranges, there is just one. With them, one in each class that they need.
  std::vector<InputSignature> signatures;
  // Signatures that show which lengths change. None without ranges.
  std::vector<InputSignature> extremes;
};

// Throws Error for bad text. Warns of an entry that does not settle the inputs' shapes, and leaves it out.
std::vector<WantedShapes> ParseWantedShapes(std::string_view option, std::span<const DeclaredInput> inputs,
                                            const std::string& key);

// A line for each signature, without its key.
std::string FormatSignatures(std::span<const InputSignature> signatures);
// Empty for any other text.
std::vector<InputSignature> ParseSignatures(std::string_view text, const std::string& key);

}  // namespace clfuse
