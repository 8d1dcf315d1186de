#include "gateway/app/heap_trimmer.hpp"

#include <malloc.h>

namespace edgestate {

HeapTrimmer::HeapTrimmer() {
#ifdef __GLIBC__
  // This is the default, but setting it stops glibc from raising it after a large buffer is freed.
  // Each thread's heap would then keep megabytes at its end, which `malloc_trim` does not release.
  constexpr int own_mapping_bytes = 128 << 10;
  mallopt(M_MMAP_THRESHOLD, own_mapping_bytes);
#endif
}

void HeapTrimmer::step(BootTime now) {
  constexpr Duration period = std::chrono::seconds{10};
  if (now >= next_trim_) {
    next_trim_ = now + period;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
  }
}

}  // namespace edgestate
