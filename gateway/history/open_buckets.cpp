#include "gateway/history/open_buckets.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <variant>

#include "gateway/core/numbers.hpp"
#include "gateway/history/freshness.hpp"

namespace edgestate::history {
namespace {

constexpr std::size_t devices_in_slice = 16;
/// Limits on open buckets, as multiples of `most_fields_`. Late readings add buckets: past the
/// first limit a saving pass starts early, and at the second they are dropped.
constexpr std::size_t buckets_to_start_pass = 2;
constexpr std::size_t most_buckets = 4;
/// A late part of a quarter is keyed by its pass's time modulo this. It is under a quarter, so the
/// key stays in its quarter, and prime, so passes whole quarters apart get different keys.
constexpr Duration late_key_cycle{399'989};

}  // namespace

OpenBuckets::OpenBuckets(Archive& archive, std::size_t most_fields, BootTime now)
    : archive_(archive),
      most_fields_(most_fields),
      started_(now),
      pass_began_(now),
      saved_until_(quarter_of(now)) {}

BootTime OpenBuckets::quarter_of(BootTime at) const {
  const WallTime date = archive_.timeline.shown(at);
  return at - (date - std::chrono::floor<Quarters>(date));
}

void OpenBuckets::update(const DeviceView& device, std::span<const FieldChange> fields) {
  auto found = devices_.find(device.id());
  if (found == devices_.end()) {
    if (field_count_ >= most_fields_) {
      return;
    }
    found = devices_.try_emplace(std::string(device.id())).first;
  }
  Fields& followed = found->second;
  for (const FieldChange& change : fields) {
    take(followed, change, device.now());
  }
  std::size_t seen = 0;
  device.scan_readings([&](const Reading& reading) {
    const auto value = real_in(reading.value);
    if (!value || (!reading.fresh && !followed.contains(reading.name))) {
      return true;
    }
    if (Field* field = find_or_add(followed, reading.name, false)) {
      note_freshness(*field, reading, *value, device.now());
      ++seen;
    }
    return seen < followed.size() || has_room(followed, false);
  });
  if (followed.empty()) {
    devices_.erase(found);
  }
}

bool OpenBuckets::has_room(const Fields& fields, bool asked) const {
  return asked ? field_count_ < most_fields_ + most_fields_ / 4
               : field_count_ < most_fields_ && fields.size() < unasked_fields_of_device;
}

OpenBuckets::Field* OpenBuckets::find_or_add(Fields& fields, std::string_view name, bool asked) {
  if (const auto found = fields.find(name); found != fields.end()) {
    return &found->second;
  }
  if (!has_room(fields, asked)) {
    return nullptr;
  }
  ++field_count_;
  return &fields[std::string(name)];
}

void OpenBuckets::take(Fields& fields, const FieldChange& change, BootTime now) {
  const auto value = change.value ? real_in(*change.value) : std::nullopt;
  if (!value || !change.measured || !change.measured->is_known()) {
    if (const auto found = fields.find(change.name); found != fields.end()) {
      end(found->second, now);
    }
    return;
  }
  if (Field* field = find_or_add(fields, change.name, false)) {
    const BootTime measured = std::min(change.measured->boot_time(), now);
    cover(*field, measured);
    add(*field, quarter_of(measured), Bucket::of(*value, 1));
    field->value = *value;
    field->covered_until = measured;
    field->fresh_until = BootTime::max();
  }
}

void OpenBuckets::note_freshness(Field& field, const Reading& reading, double value, BootTime now) {
  if (reading.fresh && field.fresh_until <= now) {
    // Fresh again with no new measurement, as after a restart or a retained message.
    cover(field, now);
    field.value = value;
    field.covered_until = now;
  }
  field.fresh_until = end_of_freshness(reading, field.fresh_until, now);
}

void OpenBuckets::add(Field& field, BootTime start, const Bucket& bucket) {
  if (const auto held = field.buckets.find(start); held != field.buckets.end()) {
    held->second.merge(bucket);
  } else if (start >= saved_until_ || bucket_count_ < most_fields_ * most_buckets) {
    field.buckets.emplace(start, bucket);
    ++bucket_count_;
  }
}

// Gives a bucket to each quarter in which the last value was fresh.
void OpenBuckets::cover(Field& field, BootTime until) {
  constexpr Duration longest = std::chrono::days{7};
  until = std::min(until, field.fresh_until);
  if (until <= field.covered_until) {
    return;
  }
  for (BootTime start = quarter_of(std::max(field.covered_until, until - longest)); start < until;
       start += bucket_length) {
    add(field, start, Bucket::of(field.value, 0));
  }
  field.covered_until = until;
}

void OpenBuckets::end(Field& field, BootTime now) {
  field.fresh_until = std::min(field.fresh_until, now);
  cover(field, now);
}

void OpenBuckets::remove(const DeviceView& device) {
  if (const auto found = devices_.find(device.id()); found != devices_.end()) {
    for (auto& [name, field] : found->second) {
      end(field, device.now());
    }
  }
}

void OpenBuckets::rename(std::string_view from, std::string_view to) {
  auto node = devices_.extract(std::string(from));
  if (!node) {
    return;
  }
  Fields& fields = devices_[std::string(to)];
  for (const auto& [name, replaced] : fields) {
    --field_count_;
    bucket_count_ -= replaced.buckets.size();
  }
  fields = std::move(node.mapped());
  std::ranges::replace(to_save_, from, to);
}

bool OpenBuckets::follow(const DeviceView& device, std::string_view field) {
  Fields& fields = devices_[std::string(device.id())];
  const bool followed = find_or_add(fields, field, true) != nullptr;
  update(device);
  return followed;
}

BucketList OpenBuckets::unsaved(std::string_view device, std::string_view field, BootTime now) {
  BucketList list;
  const auto fields = devices_.find(device);
  if (fields == devices_.end()) {
    return list;
  }
  if (const auto found = fields->second.find(field); found != fields->second.end()) {
    // The present millisecond counts, so that a field that was just followed has its bucket.
    cover(found->second, now + Duration{1});
    for (const auto& [start, bucket] : found->second.buckets) {
      list.add(archive_.timeline.shown(start), bucket);
    }
  }
  return list;
}

bool OpenBuckets::step(BootTime now) {
  if (to_save_.empty()) {
    const bool crowded = bucket_count_ > most_fields_ * buckets_to_start_pass && now > pass_began_;
    if (quarter_of(now) <= pass_began_ && !crowded) {
      return false;
    }
    begin_pass(now);
  }
  for (std::size_t done = 0; done < devices_in_slice && !to_save_.empty(); ++done) {
    save(to_save_.back(), pass_began_, now);
    to_save_.pop_back();
  }
  if (to_save_.empty()) {
    saved_until_ = quarter_of(pass_began_);
  }
  return !to_save_.empty();
}

void OpenBuckets::begin_pass(BootTime now) {
  pass_began_ = now;
  to_save_.clear();
  for (const auto& [id, fields] : devices_) {
    to_save_.push_back(id);
  }
}

void OpenBuckets::finish(BootTime now) {
  while (!to_save_.empty()) {
    step(now);
  }
  begin_pass(now);
  for (const std::string& id : std::exchange(to_save_, {})) {
    save(id, now + bucket_length, now);
  }
}

void OpenBuckets::restart(BootTime now) {
  started_ = now + Duration{1};
  pass_began_ = now;
  saved_until_ = quarter_of(now);
}

// Saves the buckets that end by `before`, and stops following stale fields with none left.
void OpenBuckets::save(const std::string& id, BootTime before, BootTime now) {
  const auto found = devices_.find(id);
  if (found == devices_.end()) {
    return;
  }
  Fields& fields = found->second;
  std::set<BootTime> starts;
  for (auto& [name, field] : fields) {
    cover(field, now);
    for (const auto& [start, bucket] : field.buckets) {
      if (start + bucket_length <= before) {
        starts.insert(start);
      }
    }
  }
  for (const BootTime start : starts) {
    save_quarter(id, fields, start, now);
  }
  field_count_ -= std::erase_if(fields, [&](const auto& named) {
    return named.second.buckets.empty() && named.second.fresh_until <= now;
  });
  if (fields.empty()) {
    devices_.erase(found);
  }
}

// An entry replaces the one with its key, so each part of a quarter needs a `from` of its own.
void OpenBuckets::save_quarter(const std::string& id, Fields& fields, BootTime start,
                               BootTime now) {
  BootTime from = std::max(start, started_);
  if (start + bucket_length <= saved_until_) {
    from = start + Duration{1} + pass_began_.time_since_epoch() % late_key_cycle;
  }
  const BootTime to = std::max(from, std::min(start + bucket_length, now));
  std::string body;
  JsonWriter json(body);
  json.begin_object();
  for (auto& [name, field] : fields) {
    if (const auto node = field.buckets.extract(start)) {
      node.mapped().write(json, name, to - from == bucket_length);
      --bucket_count_;
    }
  }
  json.end_object();

  const Timeline& timeline = archive_.timeline;
  const WallTime date = timeline.saved(from);
  // Skip a bucket from a time when the machine was off, if no saved date maps to that time.
  if (timeline.dates().shown(date) == timeline.shown(from)) {
    archive_.streams.put(Stream::buckets,
                         {archive_.key(id, date), timeline.saved(to), std::move(body)});
  }
}

}  // namespace edgestate::history
