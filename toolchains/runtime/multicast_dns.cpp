// Resolves names that end in .local, which a static program cannot leave to the system's plug-in.
// The linker sends every call of getaddrinfo here.

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <netdb.h>
#include <poll.h>
#include <resolv.h>
#include <strings.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <optional>
#include <span>
#include <string>

namespace {

constexpr std::uint16_t mdns_port = 5353;
constexpr in_addr_t mdns_group = 0xE00000FB;  // 224.0.0.251
constexpr int attempts = 3;
constexpr std::chrono::milliseconds patience{700};

/// The name without any final dot, if it ends in .local.
std::optional<std::string> local_name(std::string name) {
  constexpr std::string_view suffix = ".local";
  if (name.ends_with('.')) {
    name.pop_back();
  }
  const bool is_local = name.size() > suffix.size() &&
                        strcasecmp(&name[name.size() - suffix.size()], suffix.data()) == 0;
  return is_local ? std::optional(name) : std::nullopt;
}

std::optional<std::string> address_in(std::span<const unsigned char> reply,
                                      const std::string& name) {
  ns_msg message{};
  if (ns_initparse(reply.data(), static_cast<int>(reply.size()), &message) != 0) {
    return std::nullopt;
  }
  ns_rr record{};
  for (int index = 0; ns_parserr(&message, ns_s_an, index, &record) == 0; ++index) {
    if (record.type == ns_t_a && record.rdlength == NS_INADDRSZ &&
        strcasecmp(record.name, name.c_str()) == 0) {
      std::array<char, INET_ADDRSTRLEN> text{};
      return inet_ntop(AF_INET, record.rdata, text.data(), text.size());
    }
  }
  return std::nullopt;
}

std::optional<std::string> await_address(int descriptor, const std::string& name) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point give_up = Clock::now() + patience;
  for (auto now = Clock::now(); now < give_up; now = Clock::now()) {
    pollfd readable{.fd = descriptor, .events = POLLIN, .revents = 0};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(give_up - now);
    poll(&readable, 1, static_cast<int>(left.count()));
    std::array<unsigned char, 1500> reply{};
    const ssize_t size = recv(descriptor, reply.data(), reply.size(), MSG_DONTWAIT);
    if (size <= 0) {
      continue;
    }
    if (auto address = address_in({reply.data(), static_cast<std::size_t>(size)}, name)) {
      return address;
    }
  }
  return std::nullopt;
}

/// A one-shot query (RFC 6762, section 5.1): as it is not sent from port 5353, the name's owner
/// answers this socket alone.
std::optional<std::string> ask_the_link(const std::string& name) {
  std::array<unsigned char, NS_PACKETSZ> query{};
  const int size = res_mkquery(ns_o_query, name.c_str(), ns_c_in, ns_t_a, nullptr, 0, nullptr,
                               query.data(), query.size());
  if (size < 0) {
    return std::nullopt;
  }
  // res_mkquery sets flags that are for a recursive server.
  query[2] = 0;
  query[3] = 0;
  sockaddr_in group{};
  group.sin_family = AF_INET;
  group.sin_port = htons(mdns_port);
  group.sin_addr.s_addr = htonl(mdns_group);

  const int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  std::optional<std::string> address;
  for (int attempt = 0; attempt < attempts && !address; ++attempt) {
    if (sendto(descriptor, query.data(), size, 0, reinterpret_cast<sockaddr*>(&group),
               sizeof group) == size) {
      address = await_address(descriptor, name);
    }
  }
  close(descriptor);
  return address;
}

}  // namespace

extern "C" {

int __real_getaddrinfo(const char* host, const char* service, const addrinfo* hints,
                       addrinfo** found);

// /etc/hosts and DNS come first, since some networks have a DNS zone named .local.
int __wrap_getaddrinfo(const char* host, const char* service, const addrinfo* hints,
                       addrinfo** found) {
  const int error = __real_getaddrinfo(host, service, hints, found);
  const auto name = error != 0 && host != nullptr ? local_name(host) : std::nullopt;
  const auto address = name ? ask_the_link(*name) : std::nullopt;
  return address ? __real_getaddrinfo(address->c_str(), service, hints, found) : error;
}
}
