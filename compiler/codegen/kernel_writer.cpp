#include "compiler/codegen/kernel_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/codegen/skeleton.hpp"
#include "compiler/codegen/spelling.hpp"
#include "compiler/plan.hpp"
#include "support/arithmetic.hpp"
#include "support/error.hpp"

namespace clfuse {

std::string_view StoredTypeName(ir::DataType type) {
  static constexpr std::array kNames{"float", "ushort", "uchar", "char",   "short", "int",
                                     "long",  "ushort", "uint",  "ushort", "uchar", "char"};
  return kNames.at(static_cast<size_t>(type));
}

void KernelWriter::KeepLocal(int buffer, int64_t per_group) {
  auto local = std::ranges::find(local_buffers_, buffer, &LocalBuffer::buffer);
  if (local == local_buffers_.end()) local = local_buffers_.insert(local, {buffer, 0, 0});
  *local = {buffer, per_group, std::max(local->capacity, per_group)};
}

KernelWriter::Pointer KernelWriter::PointInto(int buffer, bool writes, int64_t origin) {
  const auto local = std::ranges::find(local_buffers_, buffer, &LocalBuffer::buffer);
  if (local != local_buffers_.end())
    return {fmt::format("local{}", local - local_buffers_.begin()), 0, local->per_group};
  auto use = std::ranges::find(uses_, buffer, &Use::buffer);
  if (use == uses_.end()) {
    const bool inside =
        origin >= 0 && origin < ir::ElementCount(BufferAt(buffer).shape) && !IsPacked(BufferAt(buffer).type);
    use = uses_.insert(use, {buffer, inside ? origin : 0, false});
  }
  use->writes = use->writes || writes;
  return {fmt::format("b{}", use - uses_.begin()), use->origin};
}

std::string KernelWriter::Argument(uint32_t value) {
  arguments_.push_back(value);
  return fmt::format("a{}", arguments_.size() - 1);
}

std::string KernelWriter::Argument(const ir::Expr& parameter) {
  const auto [entry, is_new] = parameters_.try_emplace(parameter->digest);
  if (is_new) entry->second = Argument(static_cast<uint32_t>(parameter->number));
  return entry->second;
}

std::string KernelWriter::Size(int64_t value) {
  return sizes_are_arguments_ ? fmt::format("as_int({})", Argument(static_cast<uint32_t>(value)))
                              : LiteralText(*ir::Expr(value));
}

void KernelWriter::AddPart(KernelPart part) {
  part.groups_text = Size(part.groups);
  parts_.push_back(std::move(part));
}

int64_t KernelWriter::Groups() const {
  int64_t groups = 0;
  for (const KernelPart& part : parts_) groups += part.groups;
  return group_count_.value_or(groups);
}

std::pair<std::string, std::string> KernelWriter::StepBounds() {
  first_step_ = arguments_.size();
  return {Argument(0U), Argument(0U)};
}

void KernelWriter::RestrictGroups(int64_t first, int64_t count) {
  first_group_ = arguments_.size();
  group_count_ = count;
  Argument(static_cast<uint32_t>(first));
}

void KernelWriter::RestrictSteps(int64_t first, int64_t count) {
  arguments_.at(first_step_.value()) = static_cast<uint32_t>(first);
  arguments_.at(*first_step_ + 1) = static_cast<uint32_t>(first + count);
}

std::pair<std::string, std::string> KernelWriter::WindowOf(int buffer) {
  windowed_buffer_ = buffer;
  window_argument_ = arguments_.size();
  return {Argument(0U), Argument(UINT32_MAX)};
}

void KernelWriter::RestrictWindow(int64_t first, int64_t count) {
  arguments_.at(window_argument_) = static_cast<uint32_t>(first);
  arguments_.at(window_argument_ + 1) = static_cast<uint32_t>(count);
}

ir::Expr KernelWriter::Declare(std::string name, int64_t extent) {
  variables_.push_back(std::move(name));
  return ir::Variable(kStepVariable + static_cast<int>(variables_.size()) - 1, extent);
}

const std::string& KernelWriter::NameOfVariable(int64_t number) const {
  if (number < kStepVariable) Fail("variable {} of a stage is not bound", number);
  return variables_.at(static_cast<size_t>(number - kStepVariable));
}

Digest KernelWriter::Fingerprint() const {
  std::string text = fmt::format("{}{} {}", Body(), group_size_, fmt::join(arguments_, " "));
  for (const Use& use : uses_) text += fmt::format(" {}+{}", NameOf(BufferAt(use.buffer).type), use.origin);
  return Hash(text);
}

std::vector<Routine::LocalArray> KernelWriter::LocalArrays() const {
  std::vector<Routine::LocalArray> arrays;
  for (const auto& [buffer, per_group, elements] : local_buffers_) {
    const ir::DataType type = BufferAt(buffer).type;
    arrays.push_back({StoredTypeName(type), fmt::format("local{}", arrays.size()), elements,
                      static_cast<int64_t>(BytesOf(type, elements))});
  }
  if (scratch_bytes_ > 0)
    arrays.push_back(
        {"uint", "scratch", CeilDiv(scratch_bytes_, 4), scratch_bytes_, features_.warpgroups ? 1024 : 64});
  return arrays;
}

// By the work-groups that start at once.
std::string KernelWriter::Prefetches() const {
  if (prefetches_.empty()) return "";
  return fmt::format(
      "if (launched_group < {0}) {{\n  const uint item = launched_group * {1} + thread, items = {0} * "
      "{1};\n{2}}}\n",
      std::min<int64_t>(Groups(), device_->compute_units), group_size_, Indent(prefetches_, 2));
}

std::string KernelWriter::Body() const {
  std::string body;
  std::string group = first_group_ ? fmt::format("launched_group + a{}", *first_group_) : "launched_group";
  for (const KernelPart& part : parts_) body += part.preamble;
  // A launch in one piece starts only the live groups of its last part.
  if (parts_.size() == 1 && !(parts_[0].live_groups && group_count_))
    return body + fmt::format("const int group = NOT_NEGATIVE({});\n{}", group, parts_[0].text);
  for (const KernelPart& part : parts_) {
    body +=
        fmt::format("if ({} < {}) {{\n", group, part.live_groups ? part.live_groups_text : part.groups_text);
    body += Indent(fmt::format("const int group = NOT_NEGATIVE({});\n{}END_TASK;\n", group, part.text), 2);
    body += "} OR_ELSE ";
    group += " - " + part.groups_text;
  }
  return body + "{}\n";
}

Routine KernelWriter::Finish(const std::map<int, Location>& locations, Launch& launch) const {
  // A block is passed once for the buffers that are only read and once for the others, which makes both
  // pointers `restrict`: no byte is reached through the two. But what work-items pass each other across a
  // barrier is reached through another work-item's pointer too.
  std::vector<std::pair<size_t, bool>> views;
  std::vector<std::string> signature;
  std::vector<uint32_t> scalars = arguments_;
  std::map<size_t, size_t> boundary_blocks;
  std::string pointers;
  for (size_t i = 0; i < uses_.size(); ++i) {
    const Location& location = locations.at(uses_[i].buffer);
    const Buffer& buffer = BufferAt(uses_[i].buffer);
    const std::string_view space = uses_[i].writes ? "__global" : "__global const";
    auto view = std::ranges::find(views, std::pair(location.block, uses_[i].writes));
    if (view == views.end()) {
      const bool exchanges = uses_[i].writes && exchanges_results_;
      signature.push_back(
          fmt::format("{} char* {}block{}", space, exchanges ? "" : "restrict ", views.size()));
      launch.blocks.push_back(location.block);
      view = views.emplace(view, location.block, uses_[i].writes);
    }
    if (buffer.IsBoundary()) boundary_blocks.emplace(scalars.size(), location.block);
    pointers += fmt::format("{0} {1}* const b{2} = ({0} {1}*)(block{3} + a{4});\n", space,
                            StoredTypeName(buffer.type), i, view - views.begin(), scalars.size());
    scalars.push_back(static_cast<uint32_t>(location.offset + ir::BytesOf(buffer.type, uses_[i].origin)));
  }

  const auto fits = [&](size_t arguments) {
    const size_t bytes = views.size() * sizeof(uint64_t) + (arguments - views.size()) * sizeof(uint32_t);
    return arguments <= device_->MaxArguments() && bytes <= device_->max_argument_bytes;
  };
  size_t arguments = views.size() + boundary_blocks.size();
  Require(fits(arguments), "one layer needs {} buffers, more than the device takes", views.size());
  // Numbers for which the device has no more arguments go into the text.
  std::string constants;
  for (size_t i = 0; i < scalars.size(); ++i) {
    const auto boundary = boundary_blocks.find(i);
    if (boundary != boundary_blocks.end())
      launch.offsets.push_back({launch.scalars.size(), boundary->second});
    if (boundary != boundary_blocks.end() || fits(++arguments)) {
      signature.push_back(fmt::format("uint a{}", i));
      launch.scalars.push_back(scalars[i]);
    } else {
      constants += fmt::format("const uint a{} = {}u;\n", i, scalars[i]);
    }
  }

  launch.group_size = static_cast<size_t>(group_size_);
  launch.groups = static_cast<size_t>(Groups());
  if (const KernelPart& last = parts_.back(); last.live_groups && !group_count_)
    launch.live_groups = *last.live_groups + (Groups() - last.groups);

  const std::string thread = fmt::format("const int thread = NOT_NEGATIVE({});\n",
                                         features_.shuffle ? "THREAD_BY_SUBGROUPS" : "get_local_id(0)");
  return {.group_size = group_size_,
          .attribute = attribute_,
          .parameters = std::move(signature),
          .arrays = LocalArrays(),
          .opening = constants + pointers + thread,
          .prefetches = Prefetches(),
          .body = Body()};
}

}  // namespace clfuse
