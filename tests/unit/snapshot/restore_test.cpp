#include "rig.hpp"

namespace edgestate::test {

TEST_CASE("a smaller cap keeps the held, the pinned and the most recent, and loses nothing") {
  constexpr int devices = 12'000;
  StoreSettings settings{.groups = {{.name = "vault", .options = {.pinned = true}}}};
  Machine machine;
  {
    Run run(machine, settings);
    const std::vector<NoteChange> note{{"wish", "on", true}};
    run.send("vault/old", {number("n", 1)});
    run.apply({.device = "g/held", .notes = note, .hold = true}, {number("n", 1)});
    run.apply({.device = "g/noted", .notes = note});
    // The newest come first in the file.
    for (int device = devices - 1; device >= 0; --device) {
      machine.pass(1ms);
      run.send(id_of(device), {number("n", device)});
    }
    run.save();
  }

  settings.max_memory = 512 << 10;
  std::uint64_t kept = 0;
  {
    const Run run(machine, settings);
    run.store.verify();
    kept = run.report.devices - 2;
    CHECK((kept > 1000 && kept < devices));
    CHECK(run.store.stats().used_bytes <= settings.max_memory);
    CHECK(run.has("vault/old"));
    CHECK(run.view("g/held").note("wish") == "on");
    CHECK(run.view("g/noted").note("wish") == "on");
    for (int device = 0; device < devices; ++device) {
      REQUIRE(run.has(id_of(device)) == std::cmp_less(device, kept));
    }
    CHECK(mentions(run.warnings(), "left out " + std::to_string(devices - kept) + " devices"));
    CHECK(mentions(run.warnings(), machine.file(".earlier-1").string()));
  }
  {
    const Run again(machine, settings);
    CHECK(again.report.devices == kept + 2);
    CHECK(again.warnings() == "");
  }
  machine.options.path = machine.file(".earlier-1");
  CHECK(Run(machine).report.devices == devices + 2);
}

TEST_CASE("a full group does not shut out an older device of another" * doctest::skip(slow_build)) {
  // More than a restore ranks in one round.
  constexpr int crowd = 70'000;
  Machine machine;
  {
    Run run(machine);
    run.send("other/oldest", {number("n", 1)});
    for (int device = 0; device < crowd; ++device) {
      machine.pass(1ms);
      run.send(id_of(device), {number("n", 1)});
    }
    run.save();
  }
  const Run run(machine, {.groups = {{.name = "g", .options = {.max_memory = 64 << 10}}}});
  CHECK(run.has(id_of(crowd - 1)));
  CHECK(!run.has(id_of(0)));
  CHECK(run.has("other/oldest"));
  CHECK(mentions(run.warnings(), "left out " + std::to_string(crowd + 1 - run.report.devices)));
}

TEST_CASE("a store that churns at its cap restores whole into the same cap" *
          doctest::skip(slow_build)) {
  const StoreSettings settings{.max_memory = 1 << 20};
  Machine machine;
  std::uint64_t devices = 0;
  {
    Run run(machine, settings);
    for (int device = 0; device < 30'000; ++device) {
      const std::string text(static_cast<std::size_t>(device % 50), 'x');
      machine.pass(1ms);
      run.send(id_of(device * 7919 % 30'011), {{"text", text}});
      if (device % 2500 == 0) {
        run.save();
      }
    }
    run.save();
    REQUIRE(run.store.stats().evicted > 10'000);
    devices = run.store.stats().devices;
  }
  const Run run(machine, settings);
  CHECK(run.warnings() == "");
  CHECK(run.report.devices == devices);
}

TEST_CASE("a file of many megabytes gives each device its own latest text") {
  constexpr int devices = 3000;
  Machine machine;
  Run run(machine);
  for (const int step : {1, 3}) {
    for (int device = 0; device < devices; device += step) {
      const std::string tag = std::to_string(device * step);
      const std::string text = tag + std::string(1000, 'x');
      const std::string array = "[" + tag + "]";
      const std::string name = "array" + tag;
      const std::string bridge = "g//bridge" + tag;
      const NoteChange note{.key = name, .bytes = tag, .durable = true};
      run.apply({.device = id_of(device), .notes = {&note, 1}, .bridge = bridge},
                {{"text", text}, {name, JsonArray{array}}});
    }
    run.save();
  }

  Machine other;
  fs::copy(machine.folder, other.folder);
  const Run restored(other);
  CHECK(restored.report.devices == devices);
  for (int device = 0; device < devices; ++device) {
    const std::string id = id_of(device);
    const std::string tag = std::to_string(device % 3 == 0 ? device * 3 : device);
    REQUIRE(restored.readings(id) == run.readings(id));
    REQUIRE(restored.view(id).note("array" + tag) == tag);
    REQUIRE(restored.view(id).facts().bridge == "g//bridge" + tag);
  }
}

TEST_CASE("what was deleted, or has expired, does not come back") {
  Machine machine;
  {
    Run run(machine, {.groups = {{.name = "brief", .options = {.keep_stale = 0s}}}});
    run.send("brief/a", {number("n", 1)});
    run.send("g/deleted", {number("n", 1)});
    run.send("g/returns", {number("old", 1)});
    run.send("g/field", {number("kept", 1), number("deleted", 1)});
    // A placeholder with nothing to save, which is there while the whole file is written.
    run.apply({.device = "g/placeholder", .availability = Availability::online});
    fs::remove(machine.file());
    run.save();
    run.wait(6min);
    run.remove("g/deleted");
    run.remove("g/placeholder");
    run.remove("g/returns");
    run.send("g/returns", {number("new", 2)});
    run.send("g/field", {{.name = "deleted"}});
    run.save();
  }
  const Run run(machine);
  CHECK(run.store.stats().queue_entries == 2);
  CHECK(run.readings("g/returns") == Lines{"new=2 fresh 0s"});
  CHECK(run.readings("g/field") == Lines{"kept=1 stale 360s"});
}

TEST_CASE("a device that only retained availability keeps online is not restored as long idle") {
  // Without a `keep_stale` of the user's, a device that was online for days would stay for ever.
  const StoreSettings settings{
      .groups = {{.name = "g", .options = {.ttl = Ttl::while_online(), .keep_stale = 7 * 24h}}}};
  Machine machine;
  {
    Run run(machine, settings);
    run.apply({.device = "g/a", .replayed = true}, {number("n", 1)});
    run.save();
    run.apply({.device = "g/a", .replayed = true, .availability = Availability::online});
    run.wait(std::chrono::days{8});
    REQUIRE(run.status("g/a") == "online");
    run.save();
  }
  Run run(machine, settings);
  run.wait(std::chrono::days{7} - 1s);
  CHECK(run.has("g/a"));
  run.wait(2s);
  CHECK(!run.has("g/a"));
}

TEST_CASE("a small snapshot of a large store takes one slice, and a large one many") {
  Machine machine;
  Run run(machine);
  const auto slices_of_snapshot = [&] {
    int slices = 0;
    bool ended = false;
    run.snapshots.request([&](const auto& failure) { ended = !failure; });
    for (; run.store.stats().dirty > 0; ++slices) {
      const std::uint64_t before = run.store.stats().dirty;
      run.step();
      REQUIRE(before - run.store.stats().dirty < 1000);
    }
    run.step_until([&] { return ended; });
    return slices;
  };
  for (int device = 0; device < 20'000; ++device) {
    run.send(id_of(device), {number("n", device)});
  }
  CHECK(slices_of_snapshot() > 20);

  const std::vector<NoteChange> note{{"wish", "on", true}};
  run.apply({.device = "z/placeholder", .notes = note, .hold = true});
  run.send(id_of(19'999), {number("n", -1)});
  CHECK(slices_of_snapshot() == 1);
  CHECK(query(machine.file(), "SELECT device FROM log WHERE number > 20000 ORDER BY device") ==
        Lines{id_of(19'999), "z/placeholder"});
}

}  // namespace edgestate::test
