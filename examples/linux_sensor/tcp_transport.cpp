#include "tcp_transport.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

bool TcpTransport::open() {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* addresses = nullptr;
  if (getaddrinfo(host_.c_str(), port_.c_str(), &wanted, &addresses) != 0) {
    return false;
  }
  for (const addrinfo* each = addresses; each != nullptr && socket_ < 0; each = each->ai_next) {
    socket_ = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    // A packet is written in several pieces, which must not wait for each other.
    const int on = 1;
    setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const timeval patience{5, 0};
    setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(socket_, each->ai_addr, each->ai_addrlen) != 0) {
      close();
    }
  }
  freeaddrinfo(addresses);
  return socket_ >= 0;
}

void TcpTransport::close() {
  ::close(socket_);
  socket_ = -1;
}

bool TcpTransport::write(std::string_view bytes) {
  const ssize_t sent = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  return sent == static_cast<ssize_t>(bytes.size());
}

std::optional<std::size_t> TcpTransport::read(edgestate::device::Buffer into) {
  const ssize_t count = recv(socket_, into.data, into.size, MSG_DONTWAIT);
  if (count > 0) {
    return count;
  }
  if (count < 0 && errno == EAGAIN) {
    return 0;
  }
  return std::nullopt;
}

void TcpTransport::wait(edgestate::device::Millis longest) const {
  pollfd readable{socket_, POLLIN, 0};
  poll(&readable, 1, static_cast<int>(longest.count()));
}
