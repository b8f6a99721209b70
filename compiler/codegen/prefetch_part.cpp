#include <algorithm>
#include <set>

#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/kernels/prefetch.cl.hpp"

namespace clfuse {

void AddPrefetches(KernelPart& part, const Task& task, size_t first_use, KernelWriter& writer) {
  constexpr size_t kLineBytes = 128;
  const DeviceProfile& device = writer.Device();
  if (task.Prepares() || device.Row().most_prefetched_bytes == 0) return;
  // Little of a table is read.
  std::set<int> tables;
  for (const Stage& stage : task.AllStages()) {
    for (const ir::Expr& load : stage.Loads()) {
      if (!ir::LoadsOf(load->operands).empty()) tables.insert(TensorOf(load));
    }
  }

  Blanks blanks;
  blanks.Set("GROUP_SIZE", writer.GroupSize()).Set("LINE_BYTES", int64_t{kLineBytes});
  blanks.Set("ITEMS", std::min<int64_t>(part.groups, device.compute_units) * writer.GroupSize());
  std::string text;
  for (size_t i = first_use; i < writer.Uses().size(); ++i) {
    const KernelWriter::Use use = writer.Uses()[i];
    const Buffer& buffer = writer.BufferAt(use.buffer);
    if (!buffer.IsFixed() || tables.contains(use.buffer) ||
        buffer.Bytes() > device.Row().most_prefetched_bytes)
      continue;
    const size_t lines =
        (buffer.Bytes() - ir::BytesOf(buffer.type, use.origin) + kLineBytes - 1) / kLineBytes;
    blanks.Set("WEIGHTS", writer.PointInto(use.buffer, false).name);
    text += blanks.Set("LINES", writer.Argument(static_cast<uint32_t>(lines))).Fill(kernels::kPrefetch);
  }
  part.text = text + part.text;
}

}  // namespace clfuse
