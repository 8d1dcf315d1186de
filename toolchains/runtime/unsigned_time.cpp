// The time functions for a 32-bit time_t, on top of glibc's 64-bit ones.

#include <pthread.h>
#include <semaphore.h>

#include <chrono>
#include <cstdint>
#include <ctime>

static_assert(sizeof(time_t) == 8, "or each function below would call itself");

using Time32 = std::uint32_t;

struct Timespec32 {
  Time32 seconds;
  std::int32_t nanoseconds;
};

namespace {

timespec widen(Timespec32 time) {
  timespec wide{};
  wide.tv_sec = time.seconds;
  wide.tv_nsec = time.nanoseconds;
  return wide;
}

}  // namespace

extern "C" Time32 __wrap_time(Time32* out) {
  const auto now = static_cast<Time32>(time(nullptr));
  if (out != nullptr) {
    *out = now;
  }
  return now;
}

extern "C" int __wrap_clock_gettime(clockid_t clock, Timespec32* out) {
  timespec now{};
  const int result = clock_gettime(clock, &now);
  *out = {static_cast<Time32>(now.tv_sec), static_cast<std::int32_t>(now.tv_nsec)};
  return result;
}

extern "C" tm* __wrap_gmtime_r(const Time32* time, tm* out) {
  const time_t wide = *time;
  return gmtime_r(&wide, out);
}

extern "C" tm* __wrap_localtime_r(const Time32* time, tm* out) {
  const time_t wide = *time;
  return localtime_r(&wide, out);
}

extern "C" int __wrap_sem_timedwait(sem_t* semaphore, const Timespec32* deadline) {
  const timespec wide = widen(*deadline);
  return sem_timedwait(semaphore, &wide);
}

extern "C" int __wrap_pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                             const Timespec32* deadline) {
  const timespec wide = widen(*deadline);
  return pthread_cond_timedwait(condition, mutex, &wide);
}

// std::chrono::system_clock::now
extern "C" std::chrono::system_clock::time_point __wrap__ZNSt6chrono3_V212system_clock3nowEv() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return std::chrono::system_clock::time_point{std::chrono::seconds{now.tv_sec} +
                                               std::chrono::nanoseconds{now.tv_nsec}};
}
