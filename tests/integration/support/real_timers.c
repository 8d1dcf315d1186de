// Preloaded ahead of libfaketime, which takes the deadline of every timerfd for a date and shifts
// it. The gateway's timers run on the monotonic clock, so one that is already due would never fire.

#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

int timerfd_settime(int timer, int flags, const struct itimerspec* value, struct itimerspec* old) {
  return (int)syscall(SYS_timerfd_settime, timer, flags, value, old);
}
