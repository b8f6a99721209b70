#include <algorithm>
#include <set>

#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/kernels/prefetch.cl.hpp"

namespace clfuse {

void AddPrefetches(const Task& task, size_t first_use, KernelWriter& writer) {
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

  // Each prefetch takes time to build, so small weights get one only in a chain, which would wait for each in
  // turn.
  const size_t least_bytes = task.stages.size() > 1 ? 0 : 256 << 10;
  Blanks blanks;
  blanks.Set("LINE_BYTES", int64_t{kLineBytes});
  for (size_t i = first_use; i < writer.Uses().size(); ++i) {
    const KernelWriter::Use use = writer.Uses()[i];
    const Buffer& buffer = writer.BufferAt(use.buffer);
    if (!buffer.IsFixed() || tables.contains(use.buffer) || buffer.Bytes() < least_bytes ||
        buffer.Bytes() > device.Row().most_prefetched_bytes)
      continue;
    const size_t lines =
        (buffer.Bytes() - ir::BytesOf(buffer.type, use.origin) + kLineBytes - 1) / kLineBytes;
    blanks.Set("WEIGHTS", writer.PointInto(use.buffer, false).name);
    blanks.Set("LINES", writer.Argument(static_cast<uint32_t>(lines)));
    writer.AddPrefetch(blanks.Fill(kernels::kPrefetch));
  }
}

}  // namespace clfuse
