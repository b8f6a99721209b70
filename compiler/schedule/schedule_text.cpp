#include "compiler/schedule/schedule_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "support/text.hpp"

namespace clfuse {
namespace {

template <typename Kind>
struct Field {
  int Kind::*member;
  std::string_view name;
  // As version 0.1 wrote it, if differently.
  std::string_view old_name{};
};

constexpr auto kMapFields = std::to_array<Field<MapSchedule>>({{&MapSchedule::width, "width"},
                                                               {&MapSchedule::tile, "tile"},
                                                               {&MapSchedule::repeats, "repeats"},
                                                               {&MapSchedule::group_size, "group"}});
constexpr auto kRowFields = std::to_array<Field<RowSchedule>>({{&RowSchedule::max_width, "width"},
                                                               {&RowSchedule::rows_per_group, "rows"},
                                                               {&RowSchedule::group_size, "group"}});
constexpr auto kTileFields = std::to_array<Field<TileSchedule>>({{&TileSchedule::width_n, "width_n", "width"},
                                                                 {&TileSchedule::width_k, "width_k", "depth"},
                                                                 {&TileSchedule::rows, "rows"},
                                                                 {&TileSchedule::vectors, "vectors"},
                                                                 {&TileSchedule::items_n, "items_n", "items"},
                                                                 {&TileSchedule::items_m, "items_m", "bands"},
                                                                 {&TileSchedule::split_k, "split_k", "split"},
                                                                 {&TileSchedule::unroll, "unroll"}});

constexpr auto kWarpgroupFields = std::to_array<Field<TileSchedule>>({{&TileSchedule::vectors, "vectors"},
                                                                      {&TileSchedule::items_m, "items_m"},
                                                                      {&TileSchedule::unroll, "unroll"},
                                                                      {&TileSchedule::ring, "ring"}});

constexpr auto kAttentionFields =
    std::to_array<Field<AttentionSchedule>>({{&AttentionSchedule::width_m, "width_m"},
                                             {&AttentionSchedule::rows, "rows"},
                                             {&AttentionSchedule::keys, "keys"},
                                             {&AttentionSchedule::items_m, "items_m"},
                                             {&AttentionSchedule::items_k, "items_k"},
                                             {&AttentionSchedule::staged, "staged"}});

constexpr auto kAttentionNames =
    std::to_array<std::pair<Instruction, std::string_view>>({{Instruction::kFma, "attention_fma"},
                                                             {Instruction::kMma, "attention_mma"},
                                                             {Instruction::kWgmma, "attention_wgmma"}});

struct TileName {
  OperandPath path;
  Instruction instruction;
  std::string_view name;
  std::string_view old_name{};
};

constexpr auto kTileNames =
    std::to_array<TileName>({{OperandPath::kDirect, Instruction::kFma, "direct_fma", "registers"},
                             {OperandPath::kDirect, Instruction::kDot, "direct_dot", "dots"},
                             {OperandPath::kDirect, Instruction::kMma, "direct_mma", "matrix"},
                             {OperandPath::kDirect, Instruction::kHalf, "direct_half"},
                             {OperandPath::kDirect, Instruction::kInner, "direct_inner"},
                             {OperandPath::kStaged, Instruction::kInner, "staged_inner"},
                             {OperandPath::kStaged, Instruction::kHalf, "staged_half"},
                             {OperandPath::kStaged, Instruction::kFma, "staged_fma", "staged"},
                             {OperandPath::kStaged, Instruction::kDot, "staged_dot"},
                             {OperandPath::kStaged, Instruction::kMma, "staged_mma"},
                             {OperandPath::kPipelined, Instruction::kFma, "pipelined_fma"},
                             {OperandPath::kPipelined, Instruction::kMma, "pipelined_mma"},
                             {OperandPath::kComputed, Instruction::kFma, "computed_fma", "chained"}});

// In the order of Algorithm.
constexpr auto kAlgorithmNames = std::to_array<std::string_view>({"direct", "winograd"});

template <typename Named>
bool IsCalled(const Named& named, std::string_view word) {
  return word == named.name || (word == named.old_name && !word.empty());
}

template <typename Kind, size_t kCount>
std::string Spell(std::string_view name, const Kind& schedule,
                  const std::array<Field<Kind>, kCount>& fields) {
  std::string text(name);
  for (const Field<Kind>& field : fields) text += fmt::format(" {}={}", field.name, schedule.*field.member);
  return text;
}

template <typename Kind, size_t kCount>
std::optional<Candidate> Read(Kind schedule, const std::array<Field<Kind>, kCount>& fields,
                              std::span<const std::string_view> words) {
  if (words.size() != kCount + 1) return std::nullopt;
  for (size_t i = 0; i < kCount; ++i) {
    const std::vector<std::string_view> pair = Split(words[i + 1], '=');
    const std::optional<int> value = ParseNumber<int>(pair.back());
    if (pair.size() != 2 || !value || !IsCalled(fields.at(i), pair[0])) return std::nullopt;
    schedule.*fields.at(i).member = *value;
  }
  return schedule;
}

}  // namespace

std::string Describe(const Candidate& candidate) {
  const auto* schedule = std::get_if<Schedule>(&candidate);
  if (schedule == nullptr)
    return std::string(kAlgorithmNames.at(static_cast<size_t>(std::get<Algorithm>(candidate))));
  if (const auto* map = std::get_if<MapSchedule>(schedule)) return Spell("map", *map, kMapFields);
  if (const auto* rows = std::get_if<RowSchedule>(schedule)) return Spell("rows", *rows, kRowFields);
  if (const auto* attention = std::get_if<AttentionSchedule>(schedule)) {
    const auto* const named = std::ranges::find_if(
        kAttentionNames, [&](const auto& one) { return one.first == attention->instruction; });
    return Spell(named->second, *attention, kAttentionFields);
  }
  const auto& tile = std::get<TileSchedule>(*schedule);
  if (tile.instruction == Instruction::kWgmma) return Spell("pipelined_wgmma", tile, kWarpgroupFields);
  const auto* const named = std::ranges::find_if(kTileNames, [&](const TileName& one) {
    return one.path == tile.path && one.instruction == tile.instruction;
  });
  return Spell(named->name, tile, kTileFields);
}

std::optional<Candidate> ParseCandidate(std::string_view text) {
  for (size_t i = 0; i < kAlgorithmNames.size(); ++i) {
    if (text == kAlgorithmNames.at(i)) return static_cast<Algorithm>(i);
  }
  const std::vector<std::string_view> words = Split(text, ' ');
  if (words.front() == "map") return Read({}, kMapFields, words);
  if (words.front() == "rows") return Read({}, kRowFields, words);
  if (words.front() == "pipelined_wgmma") return Read(kWarpgroupTile, kWarpgroupFields, words);
  for (const auto& [instruction, name] : kAttentionNames) {
    if (words.front() == name) return Read({instruction}, kAttentionFields, words);
  }
  for (const TileName& named : kTileNames) {
    if (IsCalled(named, words.front())) return Read({named.path, named.instruction}, kTileFields, words);
  }
  return std::nullopt;
}

}  // namespace clfuse
