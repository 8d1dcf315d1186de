#include "gateway/client/guard.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <optional>
#include <system_error>

#include "gateway/client/descendants.hpp"
#include "gateway/core/text.hpp"
#include "storage/clock/system_clock.hpp"

namespace edgestate::client {
namespace {

constexpr std::array passed_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
// poll's clock stands still while the machine sleeps, and a lease's does not.
constexpr Duration longest_nap{100};
constexpr Duration kill_period{10};

/// What the keeper is told: a signal to pass on, or with none, a new deadline.
struct Order {
  std::int64_t signal = 0;
  BootTime deadline;
};

volatile std::sig_atomic_t keeper_socket = -1;

int checked(int result, const char* action) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), action);
  }
  return result;
}

int exit_code_of(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void send_order(int socket, Order order) {
  send(socket, &order, sizeof order, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void pass_signal(int signal, siginfo_t* info, void* /*context*/) {
  // A terminal sends these to the command itself.
  const bool typed = info->si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
  if (!typed) {
    const int saved = errno;
    send_order(keeper_socket, {.signal = signal});
    errno = saved;
  }
}

[[noreturn]] void become(std::vector<std::string> command, const sigset_t& mask) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  execvp(arguments.front(), arguments.data());
  const int cause = errno;
  fmt::print(stderr, "edgestate: cannot run {}: {}\n", printable(command.front()),
             std::strerror(cause));
  _exit(cause == ENOENT ? 127 : 126);
}

/// The process between. It runs with every signal blocked, until it has no descendants.
class Keeper {
 public:
  Keeper(int socket, BootTime deadline, Duration grace)
      : socket_(socket), deadline_(deadline), grace_(grace) {}

  Guard::Ending run(const std::vector<std::string>& command, const sigset_t& mask) {
    // Orphans then become this process's children, so none can slip away.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    child_ended_ = checked(signalfd(-1, &child_signal, SFD_CLOEXEC), "cannot watch the command");
    command_ = checked(fork(), "cannot start the command");
    if (command_ == 0) {
      become(command, mask);
    }
    // Out of reach of what is sent to the whole job.
    setpgid(0, 0);
    while (reap()) {
      nap(enforce() - boot_now());
    }
    return ending_;
  }

 private:
  /// Returns whether any child is left.
  bool reap() {
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
      if (child == command_) {
        ending_.exit_code = exit_code_of(status);
        command_ = 0;
      }
    }
    return child == 0;
  }

  /// Returns when to look again.
  BootTime enforce() {
    const BootTime now = boot_now();
    if (!kill_at_ && (now >= deadline_ || command_ == 0)) {
      ending_.stopped_by_deadline = command_ != 0;
      kill_at_ = std::min(now, deadline_) + grace_;
      signal_descendants(SIGTERM);
    }
    if (kill_at_ && now >= *kill_at_) {
      signal_descendants(SIGKILL);
      return now + kill_period;
    }
    return kill_at_.value_or(deadline_);
  }

  void nap(Duration length) {
    std::array<pollfd, 2> watched{{{socket_, POLLIN}, {child_ended_, POLLIN}}};
    poll(watched.data(), watched.size(),
         static_cast<int>(std::clamp(length, Duration{}, longest_nap).count()));
    if (watched[0].revents != 0) {
      take_order();
    }
    if (watched[1].revents != 0) {
      signalfd_siginfo info{};
      std::ignore = read(child_ended_, &info, sizeof info);
    }
  }

  void take_order() {
    Order order;
    if (recv(socket_, &order, sizeof order, 0) <= 0) {
      // The guard has died, so nobody renews.
      socket_ = -1;
      deadline_ = std::min(deadline_, boot_now());
    } else if (order.signal == 0) {
      deadline_ = order.deadline;
    } else if (command_ != 0) {
      kill(command_, static_cast<int>(order.signal));
    }
  }

  int socket_;
  int child_ended_ = -1;
  /// 0 once it has ended.
  pid_t command_ = 0;
  BootTime deadline_;
  Duration grace_;
  std::optional<BootTime> kill_at_;
  Guard::Ending ending_;
};

[[noreturn]] void keep(int socket, const std::vector<std::string>& command, const sigset_t& mask,
                       BootTime deadline, Duration grace) {
  try {
    const Guard::Ending ending = Keeper(socket, deadline, grace).run(command, mask);
    send(socket, &ending.stopped_by_deadline, sizeof(bool), MSG_NOSIGNAL);
    _exit(ending.exit_code);
  } catch (const std::exception& error) {
    fmt::print(stderr, "edgestate: {}\n", error.what());
    _exit(126);
  }
}

}  // namespace

Guard::Guard(const std::vector<std::string>& command, BootTime deadline, Duration grace) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()),
          "cannot watch the command");
  // If it came to us ignored, there would be no exit codes to collect.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t all;
  sigset_t mask;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &mask);
  keeper_ = checked(fork(), "cannot start the command");
  if (keeper_ == 0) {
    close(ends[0]);
    keep(ends[1], command, mask, deadline, grace);
  }
  close(ends[1]);
  socket_ = ends[0];
  keeper_socket = socket_;

  struct sigaction action {};
  action.sa_sigaction = pass_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : passed_signals) {
    sigaction(signal, &action, nullptr);
  }
  sigprocmask(SIG_SETMASK, &mask, nullptr);
}

Guard::~Guard() {
  keeper_socket = -1;
  close(socket_);
  waitpid(keeper_, nullptr, 0);
}

void Guard::set_deadline(BootTime deadline) const {
  send_order(socket_, {.deadline = deadline});
}

bool Guard::wait_for(Duration patience) const {
  pollfd watched{socket_, POLLIN};
  return poll(&watched, 1, static_cast<int>(patience.count())) > 0;
}

Guard::Ending Guard::finish() const {
  int status = 0;
  checked(waitpid(keeper_, &status, 0), "cannot wait for the command");
  Ending ending{.exit_code = exit_code_of(status)};
  // If the keeper left orders unread, the first `recv` fails with a reset, so try again.
  if (recv(socket_, &ending.stopped_by_deadline, sizeof(bool), MSG_DONTWAIT) < 0) {
    recv(socket_, &ending.stopped_by_deadline, sizeof(bool), MSG_DONTWAIT);
  }
  return ending;
}

}  // namespace edgestate::client
