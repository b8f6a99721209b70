#pragma once

#include <map>
#include <mutex>

#include "hosts/onnxruntime/buffer_pool.hpp"

namespace clfuse::ort {

// The memory that ONNX Runtime knows as the provider's device memory. Thread-safe.
//
// ONNX Runtime adds offsets to addresses, which an OpenCL buffer does not have. So an address is one of host
// memory, which stays untouched while a buffer stands in for it. A tensor passes through that memory only
// where no buffer fits: before a session has used it, between two sessions, or if it is a part of another.
class TensorMemory {
 public:
  using Loan = std::shared_ptr<BufferPool::Loan>;

  // There is one for the process, since any session may be given any tensor.
  static TensorMemory& Get();

  // What is written there goes straight to a buffer of `home`, if there is one.
  void* Allocate(size_t bytes, std::weak_ptr<BufferPool> home);
  void Free(void* address);

  // The rest throw unless the tensor lies in memory from Allocate. An empty one may be anywhere.
  void Write(void* address, const void* from, size_t bytes);
  void Read(const void* address, void* to, size_t bytes);
  void Copy(const void* from, void* to, size_t bytes);
  // A buffer of `pool` with the tensor's contents, for kernels to read.
  Loan BufferOf(const void* address, size_t bytes, BufferPool& pool);
  // Makes the contents of `loan` those of the tensor.
  void Assign(void* address, size_t bytes, Loan loan) {
    Replace(static_cast<char*>(address), bytes, std::move(loan));
  }

 private:
  struct Block {
    std::unique_ptr<char[]> memory;
    size_t bytes = 0;
    std::weak_ptr<BufferPool> home;
  };
  struct StandIn {
    char* address = nullptr;
    size_t bytes = 0;
    Loan loan;
  };

  // These two are for holders of the mutex.
  const Block& BlockAround(const char* address, size_t bytes) const;
  std::vector<StandIn> Overlapping(const char* address, size_t bytes) const;

  // The buffer that starts with the tensor. If there is none, the host memory is brought up to date.
  Loan Find(const char* address, size_t bytes);
  // Without a loan, the host memory holds the tensor from now on.
  void Replace(char* address, size_t bytes, Loan loan);

  // A loan takes its queue's lock when it is read or dropped, so neither happens under this.
  std::mutex mutex_;
  std::map<const char*, Block> blocks_;
  // No two overlap.
  std::map<const char*, StandIn> stand_ins_;
};

}  // namespace clfuse::ort
