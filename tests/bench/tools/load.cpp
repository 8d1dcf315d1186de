// Writes reports `first` to `first + count` of a workload to standard output, as MQTT or Redis
// commands, at `rate` a second or flat out. The payloads' total size goes to standard error.

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "workload.hpp"

namespace edgestate::bench {
namespace {

void append_publish(std::string& out, const std::string& topic, const std::string& payload) {
  out += '\x30';
  std::size_t length = 2 + topic.size() + payload.size();
  for (; length >= 128; length /= 128) {
    out += static_cast<char>(length % 128 + 128);
  }
  out += static_cast<char>(length);
  out += static_cast<char>(topic.size() / 256);
  out += static_cast<char>(topic.size() % 256);
  out += topic;
  out += payload;
}

void append_command(std::string& out, const std::vector<std::string>& words) {
  out += '*' + std::to_string(words.size()) + "\r\n";
  for (const std::string& word : words) {
    out += '$' + std::to_string(word.size()) + "\r\n" + word + "\r\n";
  }
}

// One HSETEX is the cheapest way to set fields with TTLs. Older servers have only key TTLs.
void append_hash_update(std::string& out, const Report& report, const std::string& ttl,
                        bool field_ttls) {
  std::vector<std::string> words{"HSET", report.id()};
  if (field_ttls) {
    words = {"HSETEX", report.id(), "EX", ttl, "FIELDS", std::to_string(report.fields.size())};
  }
  for (const auto& [name, json] : report.fields) {
    words.push_back(name);
    words.push_back(json.starts_with('"') ? json.substr(1, json.size() - 2) : json);
  }
  append_command(out, words);
  if (!field_ttls) {
    append_command(out, {"EXPIRE", report.id(), ttl});
  }
}

void write_load(const Arguments& arguments) {
  const Workload workload(arguments);
  const std::string format = arguments.text("format", "mqtt");
  const std::string ttl = arguments.text("ttl", "86400");
  const std::string payload_time = arguments.text("ts", "");
  const std::uint64_t first = arguments.number("first", 0);
  const std::uint64_t count = arguments.number("count", workload.devices());
  const std::uint64_t rate = arguments.number("rate", 0);
  // A paced load goes out once a millisecond.
  const std::uint64_t batch = rate > 0 ? (rate + 999) / 1000 : 200;

  const auto start = std::chrono::steady_clock::now();
  std::uint64_t payload_bytes = 0;
  std::string out;
  for (std::uint64_t sent = 1; sent <= count; ++sent) {
    Report report = workload.report(first + sent - 1);
    if (!payload_time.empty()) {
      report.fields.push_back({"ts", payload_time});
    }
    const std::string payload = report.payload();
    payload_bytes += payload.size();
    if (format == "mqtt") {
      append_publish(out, report.native_topic(), payload);
    } else {
      append_hash_update(out, report, ttl, format == "field_ttls");
    }
    if (sent % batch == 0 || sent == count) {
      if (rate > 0) {
        std::this_thread::sleep_until(start + std::chrono::microseconds{sent * 1'000'000 / rate});
      }
      std::fwrite(out.data(), 1, out.size(), stdout);
      std::fflush(stdout);
      out.clear();
    }
  }
  std::fputs(std::to_string(payload_bytes).c_str(), stderr);
}

}  // namespace
}  // namespace edgestate::bench

int main(int argc, char** argv) {
  edgestate::bench::write_load({argc, argv});
}
