// One allocation, cut into arrays that each start on a cache line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace ccreact::cpu {

class Arena {
 public:
  // Calls lay_out() twice: to measure what it takes, when take() returns null, and then for good.
  // The storage is reused if it is large enough, and is never initialised.
  template <class LayOut>
  void fill(LayOut lay_out) {
    base_ = nullptr, used_ = 0;
    lay_out();
    if (used_ + kLine > capacity_) {
      storage_.reset(), capacity_ = 0;
      storage_.reset(new std::byte[used_ + kLine]);
      capacity_ = used_ + kLine;
    }
    base_ = storage_.get() + (kLine - reinterpret_cast<uintptr_t>(storage_.get()) % kLine);
    used_ = 0;
    lay_out();
  }

  template <class T>
  T* take(size_t count) {
    const size_t offset = used_;
    used_ += (count * sizeof(T) + kLine - 1) / kLine * kLine;
    return base_ ? reinterpret_cast<T*>(base_ + offset) : nullptr;
  }

  size_t capacity() const { return capacity_; }

 private:
  static constexpr size_t kLine = 64;
  std::unique_ptr<std::byte[]> storage_;
  std::byte* base_ = nullptr;
  size_t capacity_ = 0, used_ = 0;
};

}  // namespace ccreact::cpu
