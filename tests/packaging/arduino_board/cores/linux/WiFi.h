#pragma once

#include <Client.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

inline struct {
  void begin(const char* /*name*/, const char* /*password*/) {}
} WiFi;

/// Whatever host it is asked for, it connects to the loopback port in $BROKER_PORT.
class WiFiClient : public Client {
 public:
  int connect(const char* /*host*/, uint16_t /*port*/) override {
    socket_ = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(std::atoi(std::getenv("BROKER_PORT")));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return ::connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  }

  size_t write(const uint8_t* bytes, size_t size) override {
    return send(socket_, bytes, size, MSG_NOSIGNAL);
  }

  int available() override {
    int count = 0;
    ioctl(socket_, FIONREAD, &count);
    return count;
  }

  int read(uint8_t* into, size_t size) override { return recv(socket_, into, size, MSG_DONTWAIT); }

  uint8_t connected() override {
    char next = 0;
    return recv(socket_, &next, 1, MSG_PEEK | MSG_DONTWAIT) != 0;
  }

  void stop() override {
    close(socket_);
    socket_ = -1;
  }

  // The library uses none of these.
  int connect(IPAddress /*address*/, uint16_t /*port*/) override { std::abort(); }
  size_t write(uint8_t /*byte*/) override { std::abort(); }
  int read() override { std::abort(); }
  int peek() override { std::abort(); }
  void flush() override { std::abort(); }
  operator bool() override { std::abort(); }

 private:
  int socket_ = -1;
};
