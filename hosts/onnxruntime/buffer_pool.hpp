#pragma once

#include <list>
#include <memory>

#include "session/model.hpp"

namespace clfuse::ort {

// Lends the buffers that hold a session's tensors. ONNX Runtime allocates those anew for every run, and a
// driver's allocation takes longer than many a network. Thread-safe.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  // A buffer remembers which way its last contents went, so each is used for one purpose.
  enum class Writer : uint8_t { kHost, kDevice };

  struct Item {
    Writer writer;
    size_t capacity;
    std::unique_ptr<DeviceBuffer> buffer;
  };

  class Loan {
   public:
    Loan(std::shared_ptr<BufferPool> pool, Item item) : pool_(std::move(pool)), item_(std::move(item)) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan();

    const BufferPool* Pool() const { return pool_.get(); }
    // Its user holds the lock of the model's queue.
    DeviceBuffer* Buffer() const { return item_.buffer.get(); }
    void Read(void* to, size_t bytes) const;

   private:
    std::shared_ptr<BufferPool> pool_;
    Item item_;
  };

  explicit BufferPool(std::shared_ptr<Model> model) : model_(std::move(model)) {}
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool();

  const std::shared_ptr<Model>& GetModel() const { return model_; }

  std::shared_ptr<Loan> ForOutput(size_t bytes) { return Lend(bytes, Writer::kDevice); }
  std::shared_ptr<Loan> WithCopyOf(const void* data, size_t bytes);

 private:
  std::shared_ptr<Loan> Lend(size_t bytes, Writer writer);
  Item Take(size_t bytes, Writer writer);
  void TakeBack(Item item);

  const std::shared_ptr<Model> model_;
  // Under the lock of the model's queue. The one that came back last is first.
  std::list<Item> idle_;
  size_t idle_bytes_ = 0;
  size_t lent_bytes_ = 0;
  size_t most_lent_bytes_ = 0;
  bool has_taken_back_ = false;
};

}  // namespace clfuse::ort
