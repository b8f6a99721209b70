#include "support/options.hpp"

namespace clfuse {
namespace {

constexpr OptionSpec kOptionTable[] = {
    {"TuningLevel", "CLFUSE_TUNING_LEVEL", &Options::tuning_level,
     "0 uses stored results; 1, 2 and 3 also time more and more schedules of each new kernel.", "", 0, 3},
    {"TuningFile", "CLFUSE_TUNING_FILE", &Options::tuning_file,
     "Where tuning results are kept. Without it they go to `tuning.txt` in the cache folder."},
    {"KernelProfilingEnabled", "CLFUSE_KERNEL_PROFILING_ENABLED", &Options::kernel_profiling,
     "Times every kernel, for the host's profiler and the report."},
    {"FastMathEnabled", "CLFUSE_FAST_MATH_ENABLED", &Options::fast_math,
     "Permits faster and less exact float32 arithmetic."},
    {"Precision", "CLFUSE_PRECISION", &Options::precision,
     "`half` stores the weights and the operands of a float32 model as halves, and permits fast math.",
     "exact half"},
    {"SaveCachedNetwork", "CLFUSE_SAVE_CACHED_NETWORK", &Options::save_cached_network,
     "Writes the network's programs to the file or descriptor below, which is otherwise only read."},
    {"CachedNetworkFilePath", "CLFUSE_CACHED_NETWORK_FILE_PATH", &Options::cached_network_file_path,
     "A file of the network's built programs."},
    {"CachedFileDescriptor", "CLFUSE_CACHED_FILE_DESCRIPTOR", &Options::cached_file_descriptor,
     "An open file that is used instead of that path. It is never closed.", "", -1},

    {"Device", "CLFUSE_DEVICE", &Options::device,
     "An index from `clfuse devices`, `gpu`, `cpu`, or part of a device's or platform's name, in any case. "
     "Without it, the first GPU, else the first device."},
    {"OpenClLibrary", "CLFUSE_OPENCL_LIBRARY", &Options::opencl_library,
     "The name or path of the OpenCL library. Without it, the first of the usual ones that has a GPU."},
    {"LogLevel", "CLFUSE_LOG_LEVEL", &Options::log_level, "What the whole process logs to standard error.",
     "debug info warning error off"},
    {"Cache", "CLFUSE_CACHE", &Options::cache, "Keeps built programs in the cache folder."},
    {"CacheDir", "CLFUSE_CACHE_DIR", &Options::cache_dir,
     "The cache folder. Without it, `$XDG_CACHE_HOME/clfuse` or `~/.cache/clfuse`."},
    {"CacheSizeMb", "CLFUSE_CACHE_SIZE_MB", &Options::cache_size_mb,
     "MiB of programs to keep. Those unused for longest go first."},
    {"QueuePriority", "CLFUSE_QUEUE_PRIORITY", &Options::queue_priority,
     "A hint to drivers with `cl_khr_priority_hints`.", "low medium high"},
    {"FlushInterval", "CLFUSE_FLUSH_INTERVAL", &Options::flush_interval,
     "Submits kernels this many at a time, so that a user interface can draw between them. 0 submits all at "
     "once."},
    {"ReportFile", "CLFUSE_REPORT_FILE", &Options::report_file, "Where each load writes its JSON report."},
    {"TuningLog", "CLFUSE_TUNING_LOG", &Options::tuning_log,
     "A file to which the tuner adds the time of every schedule that it tries."},
    {.name = "DisabledFeatures",
     .variable = "CLFUSE_DISABLED_FEATURES",
     .field = &Options::disabled_features,
     .meaning = "The device's optional features that no kernel may use, parted by commas.",
     .words = "dot mma shuffle half wgmma megakernel all",
     .is_list = true},
    {"Shapes", "CLFUSE_SHAPES", &Options::shapes,
     "The shapes to prepare at load, parted by `;`, as in `batch=1,x.3=320;batch=1,x.3=64..960`."},
    {"CapacityClasses", "CLFUSE_CAPACITY_CLASSES", &Options::capacity_classes,
     "Lets one plan serve a range of shapes. Off compiles every new shape."},

    {"Transfer", "CLFUSE_TRANSFER", &Options::transfer,
     "How inputs and outputs reach the device. `auto` maps them where memory is shared, and stages them "
     "elsewhere.",
     "auto mapped staged"},
    {"KernelsPerProgram", "CLFUSE_KERNELS_PER_PROGRAM", &Options::kernels_per_program,
     "The most kernels that are built as one program. Up to four programs are built at a time.", "", 1},
    {"Poison", "CLFUSE_POISON", &Options::poison,
     "For tests: fills the arena and the outputs with 0xFF before each run."},
    {"Fusion", "CLFUSE_FUSION", &Options::fusion, "For tests: off gives every tensor its own launch."},
    {"DeviceFamily", "CLFUSE_DEVICE_FAMILY", &Options::device_family,
     "For tests: uses the schedules of a typical device of that family, within the real device's limits.",
     "auto cpu nvidia mali mali-bifrost adreno adreno-6xx mobile intel amd other"},
};

}  // namespace

std::span<const OptionSpec> OptionTable() { return kOptionTable; }

}  // namespace clfuse
