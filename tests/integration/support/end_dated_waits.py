"""Runs a command in which every wait until a date times out at once.

libfaketime cannot correct the deadlines that an emulator hands straight to the kernel. With a faked
date in the future, the short nap of Paho's sending thread would otherwise last for years.
That thread spins instead, so this suits only short tests.
"""

import errno
import os
import sys

import seccomp  # type: ignore

FUTEX_CLOCK_REALTIME = 256
OPERATION_ARGUMENT = 1
DEADLINE_ARGUMENT = 3


def main() -> None:
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    rules.add_rule(
        seccomp.ERRNO(errno.ETIMEDOUT),
        "futex",
        seccomp.Arg(
            OPERATION_ARGUMENT, seccomp.MASKED_EQ, FUTEX_CLOCK_REALTIME, FUTEX_CLOCK_REALTIME
        ),
        seccomp.Arg(DEADLINE_ARGUMENT, seccomp.NE, 0),
    )
    rules.load()
    os.execvp(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    main()
