#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <vector>

#include "tools/data/file.hpp"
#include "tools/data/tensor.hpp"
#include "tools/json.hpp"

namespace clfuse::tools {

// The process that runs serve.py, which describes the messages. Its Python is CLFUSE_PYTHON, else that of the
// environment `venv` beside this program, else the first python3 on the path.
class Worker {
 public:
  struct Reply {
    Json fields;
    std::vector<Tensor> tensors;
  };

  Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Throws what the worker fails with.
  Reply Ask(Json request, std::span<const Tensor> tensors = {});

 private:
  void Send(std::string_view bytes);
  // Waits for more of the reply, and meanwhile passes on what the worker prints.
  void ReceiveMore();
  void ForwardOutput();
  [[noreturn]] void FailAsEnded();

  TemporaryFolder scripts_;
  pid_t process_ = -1;
  int channel_ = -1;
  int output_ = -1;
  std::string received_;
  std::string printed_;
};

// From the fields "name", "type", "shape", "scale" and "zero_point".
Tensor TensorFrom(const Json& description);

}  // namespace clfuse::tools
