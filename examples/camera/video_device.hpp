#pragma once

#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <clfuse/frame.hpp>
#include <deque>
#include <map>
#include <stdexcept>
#include <string>
#include <system_error>

namespace example {

// By Video4Linux's four-character codes.
inline clfuse::PixelFormat PixelFormatOf(const std::string& code) {
  using enum clfuse::PixelFormat;
  const std::map<std::string, clfuse::PixelFormat> known = {{"NV12", kNv12}, {"NV21", kNv21}, {"YU12", kI420},
                                                            {"YUYV", kYuyv}, {"RGB3", kRgb},  {"BGR3", kBgr},
                                                            {"XB24", kRgba}, {"XR24", kBgra}};
  if (!known.contains(code))
    throw std::runtime_error("the format " + code + " is none of NV12 NV21 YU12 YUYV RGB3 BGR3 XB24 XR24");
  return known.at(code);
}

// A Video4Linux camera that streams into a ring of its own buffers, each exported as a dma-buf.
class VideoDevice {
 public:
  // The driver may choose another format or size.
  VideoDevice(const std::string& path, const std::string& code, unsigned width, unsigned height)
      : device_(open(path.c_str(), O_RDWR | O_CLOEXEC), path) {
    v4l2_capability capability{};
    Control(VIDIOC_QUERYCAP, &capability, "asking what the device is");
    if ((capability.device_caps & V4L2_CAP_VIDEO_CAPTURE_MPLANE) != 0)
      type_ = V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;

    v4l2_format format{.type = type_};
    const auto negotiate = [&](auto& picture) {
      picture.width = width;
      picture.height = height;
      picture.field = V4L2_FIELD_NONE;
      code.copy(reinterpret_cast<char*>(&picture.pixelformat), 4);
      Control(VIDIOC_S_FMT, &format, "choosing the format");
      Describe(picture);
    };
    HasPlanes() ? negotiate(format.fmt.pix_mp) : negotiate(format.fmt.pix);
    format_.planes[0].stride =
        HasPlanes() ? format.fmt.pix_mp.plane_fmt[0].bytesperline : format.fmt.pix.bytesperline;

    v4l2_requestbuffers request{.count = 4, .type = type_, .memory = V4L2_MEMORY_MMAP};
    Control(VIDIOC_REQBUFS, &request, "allocating buffers");
    for (unsigned index = 0; index < request.count; ++index) {
      v4l2_exportbuffer exported{.type = type_, .index = index, .flags = O_RDWR | O_CLOEXEC};
      Control(VIDIOC_EXPBUF, &exported, "exporting a buffer");
      ring_.emplace_back(exported.fd, "a buffer");
      Exchange(VIDIOC_QBUF, index);
    }
    Control(VIDIOC_STREAMON, &type_, "starting the stream");
  }

  const clfuse::FrameFormat& Format() const { return format_; }

  // Waits for a frame, and lends its dma-buf to `use`. The camera fills it again only afterwards.
  void Capture(auto use) {
    v4l2_buffer buffer = Exchange(VIDIOC_DQBUF);
    for (; (buffer.flags & V4L2_BUF_FLAG_ERROR) != 0; buffer = Exchange(VIDIOC_DQBUF))
      Exchange(VIDIOC_QBUF, buffer.index);
    use(ring_[buffer.index].descriptor);
    Exchange(VIDIOC_QBUF, buffer.index);
  }

 private:
  struct File {
    File(int opened, const std::string& name) : descriptor(opened) {
      if (opened < 0) throw std::system_error(errno, std::generic_category(), "cannot open " + name);
    }
    File(const File&) = delete;
    ~File() { close(descriptor); }
    int descriptor;
  };

  bool HasPlanes() const { return type_ == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE; }

  void Control(unsigned long request, void* argument, const char* step) const {
    while (ioctl(device_.descriptor, request, argument) != 0) {
      if (errno != EINTR) throw std::system_error(errno, std::generic_category(), step);
    }
  }

  v4l2_buffer Exchange(unsigned long request, unsigned index = 0) {
    v4l2_buffer buffer{.index = index, .type = type_, .memory = V4L2_MEMORY_MMAP, .length = 1};
    if (HasPlanes()) buffer.m.planes = &plane_;
    Control(request, &buffer, "exchanging a buffer with the camera");
    return buffer;
  }

  void Describe(const auto& picture) {
    format_ = {PixelFormatOf({reinterpret_cast<const char*>(&picture.pixelformat), 4}), picture.width,
               picture.height};
    // Zero stands for the colour space's own.
    unsigned matrix = picture.ycbcr_enc, range = picture.quantization;
    if (matrix == 0) matrix = V4L2_MAP_YCBCR_ENC_DEFAULT(picture.colorspace);
    if (range == 0) range = V4L2_MAP_QUANTIZATION_DEFAULT(false, picture.colorspace, matrix);
    format_.bt709 = matrix == V4L2_YCBCR_ENC_709;
    format_.full_range = range == V4L2_QUANTIZATION_FULL_RANGE;
  }

  // Closing it stops the stream.
  File device_;
  unsigned type_ = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  v4l2_plane plane_{};
  clfuse::FrameFormat format_;
  std::deque<File> ring_;
};

}  // namespace example
