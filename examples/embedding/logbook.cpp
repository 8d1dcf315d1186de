// Records one reading in a snapshot file, and prints all that the file holds.

#include <chrono>
#include <iostream>
#include <random>
#include <string>

#include <edgestate/storage.hpp>

namespace {

using namespace std::chrono_literals;

edgestate::StoreSettings settings() {
  edgestate::StoreSettings settings;
  settings.max_memory = 1 << 20;
  settings.groups.push_back({.name = "default", .options = {.ttl = edgestate::Ttl{1h}}});
  return settings;
}

void record(edgestate::Store& store, const char* device, const char* field, double value) {
  const edgestate::FieldChange changes[] = {{.name = field, .value = value}};
  const auto outcome = store.apply({.device = device, .fields = changes}, edgestate::boot_now());
  if (outcome != edgestate::Outcome::applied) {
    throw std::runtime_error(std::string(describe(outcome)));
  }
}

bool print(const edgestate::DeviceView& device) {
  device.for_each_reading([&device](const edgestate::Reading& reading) {
    std::string value;
    edgestate::append_json(value, reading.value);
    std::cout << device.id() << ' ' << reading.name << ' ' << value
              << (reading.fresh ? " fresh\n" : " stale\n");
  });
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) {
    std::cerr << "usage: logbook FILE DEVICE FIELD NUMBER\n";
    return 2;
  }
  const edgestate::SystemClock clock(/*trusted=*/false);
  edgestate::Store store(settings(), edgestate::boot_now(), std::random_device{}());
  edgestate::Snapshotter snapshots(store, {.path = argv[1]}, /*wake=*/[] {});
  for (const auto& warning : snapshots.restore(clock.state(), edgestate::boot_now()).warnings) {
    std::cerr << "logbook: " << warning << '\n';
  }

  record(store, argv[2], argv[3], std::stod(argv[4]));
  store.scan("", edgestate::boot_now(), edgestate::Scope::listed, print);

  if (const auto failure = snapshots.finish(clock.state(), edgestate::boot_now())) {
    throw std::runtime_error(failure->cause);
  }
} catch (const std::exception& error) {
  std::cerr << "logbook: " << error.what() << '\n';
  return 1;
}
