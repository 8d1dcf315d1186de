#include "gateway/history/bucket.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>
#include <utility>

namespace edgestate::history {
namespace {

/// The mean, rounded to about a thousandth of the range. More digits would only wear the disk.
double short_mean(const Bucket& bucket) {
  const double digits = std::log10(std::abs(bucket.mean) / (bucket.max - bucket.min)) + 4;
  const std::string text = fmt::format("{:.{}g}", bucket.mean,
                                       static_cast<int>(std::ceil(std::clamp(digits, 1.0, 17.0))));
  double mean = bucket.mean;
  std::from_chars(text.data(), text.data() + text.size(), mean);
  return std::clamp(mean, bucket.min, bucket.max);
}

std::optional<Bucket> parse_bucket(simdjson::simdjson_result<simdjson::dom::element> saved) {
  Bucket bucket;
  if (saved.get(bucket.mean) == simdjson::SUCCESS) {
    return Bucket::of(bucket.mean, 1);
  }
  if (saved.at(0).get(bucket.min) != simdjson::SUCCESS ||
      saved.at(1).get(bucket.mean) != simdjson::SUCCESS ||
      saved.at(2).get(bucket.max) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  if (saved.at(3).get(bucket.count) != simdjson::SUCCESS) {
    bucket.count = 1;
  }
  return bucket;
}

/// Gathers a device's buckets from several reads, one for each id that the device has had.
class BucketReader : public StreamReader {
 public:
  BucketReader(const Archive& archive, BucketQuery query, std::size_t reads, BucketList list,
               std::function<void(BucketList)> done)
      : dates_(archive.timeline.dates()),
        renames_(archive.renames),
        query_(std::move(query)),
        reads_left_(reads),
        list_(std::move(list)),
        done_(std::move(done)) {}

  bool visit(const StreamEntry& entry) override {
    if (renames_->present_id(entry.key.subject, entry.key.from) != query_.device) {
      return true;
    }
    if (const auto bucket = parse_bucket(parser_.parse(entry.body)[query_.field])) {
      // After a step of the clock a whole quarter goes to the one that it overlaps most.
      const WallTime from = dates_.shown(entry.key.from);
      const bool whole = entry.to == entry.key.from + bucket_length;
      list_.add(whole ? std::chrono::round<Quarters>(from) : std::chrono::floor<Quarters>(from),
                *bucket);
    }
    return true;
  }

  void deliver(const std::optional<std::string>& failure) override {
    if (failure) {
      list_.failure = failure;
    }
    if (--reads_left_ == 0) {
      auto& buckets = list_.buckets;
      buckets.erase(buckets.upper_bound(query_.until), buckets.end());
      buckets.erase(buckets.begin(), buckets.upper_bound(query_.since - bucket_length));
      done_(std::move(list_));
    }
  }

 private:
  Dates dates_;
  std::shared_ptr<const Renames> renames_;
  BucketQuery query_;
  std::size_t reads_left_;
  BucketList list_;
  std::function<void(BucketList)> done_;
  simdjson::dom::parser parser_;
};

}  // namespace

void Bucket::merge(const Bucket& other) {
  if (other.count == 0) {
    return;
  }
  if (count == 0) {
    *this = other;
    return;
  }
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  count += other.count;
  // A running mean, because a sum could overflow, and this keeps a constant value exact.
  const double share = static_cast<double>(other.count) / static_cast<double>(count);
  mean = std::clamp(mean + (other.mean * share - mean * share), min, max);
}

void Bucket::write(JsonWriter& json, std::string_view field, bool whole_quarter) const {
  if (whole_quarter && min == max) {
    json.member(field, plain_number(min));
    return;
  }
  json.begin_array(field);
  json.value(plain_number(min));
  json.value(plain_number(whole_quarter ? short_mean(*this) : mean));
  json.value(plain_number(max));
  if (!whole_quarter) {
    json.value(count);
  }
  json.end_array();
}

Value plain_number(double number) {
  constexpr double largest_exact = 0x1p53;
  if (std::abs(number) <= largest_exact && number == std::trunc(number)) {
    return static_cast<std::int64_t>(number);
  }
  return number;
}

void BucketList::add(WallTime start, const Bucket& bucket) {
  if (const auto [held, is_new] = buckets.try_emplace(start, bucket); !is_new) {
    held->second.merge(bucket);
  }
}

void read_buckets(const Archive& archive, BucketQuery query, BucketList unsaved,
                  std::function<void(BucketList)> done) {
  const Dates& dates = archive.timeline.dates();
  StreamQuery range{.stream = Stream::buckets,
                    .first = std::max(dates.saved(query.since - 2 * bucket_length),
                                      archive.oldest - bucket_length),
                    .last = dates.saved(query.until + 2 * bucket_length)};
  const std::vector<std::string> ids = archive.renames->all_ids(query.device);
  const auto reader = std::make_shared<BucketReader>(archive, std::move(query), ids.size(),
                                                     std::move(unsaved), std::move(done));
  for (const std::string& id : ids) {
    range.subject = id;
    archive.streams.read(range, reader);
  }
}

}  // namespace edgestate::history
