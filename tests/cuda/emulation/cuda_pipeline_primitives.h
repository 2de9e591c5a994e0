// Asynchronous copies to shared memory. A copy spoils its target at once, and arrives only when
// it is waited for, so that a read on either side of its proper time gives NaN.
#pragma once

#include <cstddef>
#include <cstring>

namespace emulation {
// Reads the source in the caller, where the sanitizer sees it.
struct Copy {
  void* target;
  unsigned char bytes[16];
  size_t size;
};
void start_copy(const Copy& copy);
}  // namespace emulation

inline void __pipeline_memcpy_async(void* target, const void* source, size_t size) {
  emulation::Copy copy{target, {}, size};
  std::memcpy(copy.bytes, source, size);
  std::memset(target, 0xff, size);
  emulation::start_copy(copy);
}

void __pipeline_commit();
void __pipeline_wait_prior(size_t unfinished_groups);
