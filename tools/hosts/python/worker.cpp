#include "tools/hosts/python/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "support/error.hpp"
#include "tools/hosts/python/litert_host.py.hpp"
#include "tools/hosts/python/onnxruntime_host.py.hpp"
#include "tools/hosts/python/outline.py.hpp"
#include "tools/hosts/python/serve.py.hpp"
#include "tools/hosts/target.hpp"

namespace clfuse::tools {
namespace {

constexpr size_t kChunkBytes = 1 << 16;

std::string FindPython() {
  if (const char* named = std::getenv("CLFUSE_PYTHON"); named != nullptr && *named != '\0') return named;
  const std::filesystem::path beside = ProgramFolder() / "venv/bin/python";
  return std::filesystem::exists(beside) ? beside.string() : "python3";
}

// Appends what can be read now. Returns false if that is nothing.
bool ReadSome(int descriptor, std::string& bytes) {
  std::array<char, kChunkBytes> chunk;
  const ssize_t count = read(descriptor, chunk.data(), chunk.size());
  if (count > 0) bytes.append(chunk.data(), count);
  return count > 0;
}

}  // namespace

Tensor TensorFrom(const Json& description) {
  return {description["name"], ElementType::Named(description["type"].get<std::string>()),
          description["shape"], description.value("scale", 0.0), description.value("zero_point", 0.0)};
}

Worker::Worker() {
  for (const auto& [name, text] : {std::pair("serve.py", python::kServe),
                                   {"outline.py", python::kOutline},
                                   {"litert_host.py", python::kLitertHost},
                                   {"onnxruntime_host.py", python::kOnnxruntimeHost}}) {
    WriteFile(scripts_.path() / name, text);
  }
  std::array<int, 2> channel{}, output{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel.data()) != 0 ||
      pipe2(output.data(), O_CLOEXEC) != 0)
    Fail("cannot make a pipe: {}", std::strerror(errno));
  channel_ = channel[0];
  output_ = output[0];
  fcntl(output_, F_SETFL, O_NONBLOCK);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, channel[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDERR_FILENO);
  std::string program = FindPython(), script = scripts_.path() / "serve.py";
  const std::array<char*, 3> arguments{program.data(), script.data(), nullptr};
  const int error = posix_spawnp(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(channel[1]);
  close(output[1]);
  if (error == 0) return;
  close(channel_);
  close(output_);
  Fail("cannot start {}: {}. Set CLFUSE_PYTHON to a Python that has ONNX Runtime or LiteRT", program,
       std::strerror(error));
}

Worker::~Worker() {
  close(channel_);  // which ends it
  if (process_ != -1) waitpid(process_, nullptr, 0);
  close(output_);
}

Worker::Reply Worker::Ask(Json request, std::span<const Tensor> tensors) {
  if (process_ == -1) Fail("the host's process has ended");
  request["tensors"] = Json::array();
  for (const Tensor& tensor : tensors) {
    request["tensors"].push_back(
        {{"type", tensor.type.name}, {"shape", tensor.shape}, {"bytes", tensor.bytes.size()}});
  }
  Send(request.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
  for (const Tensor& tensor : tensors) Send(tensor.bytes);

  while (received_.find('\n') == std::string::npos) ReceiveMore();
  size_t at = received_.find('\n') + 1;
  Reply reply{.fields = Json::parse(received_.substr(0, at))};
  for (const Json& description : reply.fields["tensors"]) {
    Tensor& tensor = reply.tensors.emplace_back(TensorFrom(description));
    while (received_.size() < at + tensor.Bytes()) ReceiveMore();
    tensor.bytes = received_.substr(at, tensor.Bytes());
    at += tensor.Bytes();
  }
  received_.clear();
  if (reply.fields.contains("error")) Fail("{}", reply.fields.value("error", ""));
  return reply;
}

void Worker::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(channel_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0) FailAsEnded();
    bytes.remove_prefix(count);
  }
}

void Worker::ReceiveMore() {
  std::array<pollfd, 2> waited{{{channel_, POLLIN}, {output_, POLLIN}}};
  poll(waited.data(), waited.size(), -1);
  ForwardOutput();
  if (waited[0].revents != 0 && !ReadSome(channel_, received_)) FailAsEnded();
}

void Worker::ForwardOutput() {
  while (ReadSome(output_, printed_)) {
  }
  for (size_t end = 0; (end = printed_.find('\n')) != std::string::npos; printed_.erase(0, end + 1)) {
    // LiteRT announces XNNPACK, and has no switch for that.
    if (!printed_.starts_with("INFO: ")) fmt::print(stderr, "{}", printed_.substr(0, end + 1));
  }
}

void Worker::FailAsEnded() {
  int status = 0;
  waitpid(std::exchange(process_, -1), &status, 0);
  ForwardOutput();
  if (WIFSIGNALED(status)) Fail("the host's process ended: {}", strsignal(WTERMSIG(status)));
  Fail("{} ended with the status {}", FindPython(), WEXITSTATUS(status));
}

}  // namespace clfuse::tools
