#include "storage/snapshot/stream_changes.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace edgestate::snapshot {
namespace {

std::uint64_t memory_of(const StreamEntry& entry) {
  constexpr std::uint64_t nodes_and_headers = 180;
  return entry.key.subject.size() + entry.body.size() + nodes_and_headers;
}

bool comes_before(const StreamQuery& query, const StreamKey& left, const StreamKey& right) {
  return query.newest_first ? right < left : left < right;
}

}  // namespace

void StreamChanges::put(Stream stream, StreamEntry entry) {
  // Empty text is bound as NULL, and the constraint failure would be taken for corruption.
  if (entry.key.subject.empty()) {
    throw std::invalid_argument("an entry of a stream needs a subject");
  }
  forget(stream, entry.key);
  bytes_ += memory_of(entry);
  of(stream).insert(std::make_shared<const StreamEntry>(std::move(entry)));
}

StreamChanges::Entries::iterator StreamChanges::remove(Entries& entries, Entries::iterator entry) {
  bytes_ -= memory_of(**entry);
  return entries.erase(entry);
}

void StreamChanges::forget(Stream stream, const StreamKey& key) {
  if (const auto found = of(stream).find(key); found != of(stream).end()) {
    remove(of(stream), found);
  }
}

void StreamChanges::forget(Stream stream, const std::vector<SharedEntry>& entries) {
  for (const SharedEntry& entry : entries) {
    const auto found = of(stream).find(entry);
    if (found != of(stream).end() && *found == entry) {
      remove(of(stream), found);
    }
  }
}

void StreamChanges::forget_before(WallTime date) {
  for (Entries& entries : entries_) {
    for (auto next = entries.begin(); next != entries.end() && (*next)->key.from < date;) {
      const bool has_ended = (*next)->to.value_or(WallTime::max()) < date;
      next = has_ended ? remove(entries, next) : std::next(next);
    }
  }
}

std::uint64_t StreamChanges::shrink_to(std::uint64_t bytes) {
  std::uint64_t forgotten = 0;
  for (Entries& entries : entries_) {
    for (; bytes_ > bytes && !entries.empty(); ++forgotten) {
      remove(entries, entries.begin());
    }
  }
  return forgotten;
}

std::vector<SharedEntry> StreamChanges::oldest(Stream stream, std::uint64_t& bytes) const {
  std::vector<SharedEntry> found;
  for (auto next = of(stream).begin(); next != of(stream).end() && bytes > 0; ++next) {
    found.push_back(*next);
    bytes -= std::min(bytes, memory_of(**next));
  }
  return found;
}

std::vector<SharedEntry> StreamChanges::within(const StreamQuery& query) const {
  const Entries& entries = of(query.stream);
  std::vector<SharedEntry> found;
  auto next = entries.lower_bound(StreamKey{query.first, {}});
  for (; next != entries.end() && (*next)->key.from <= query.last; ++next) {
    if (asks_for(query, (*next)->key)) {
      found.push_back(*next);
    }
  }
  if (query.newest_first) {
    std::ranges::reverse(found);
  }
  return found;
}

bool asks_for(const StreamQuery& query, const StreamKey& key) {
  return (query.subject.empty() || key.subject == query.subject) && key.from >= query.first &&
         key.from <= query.last && (!query.after || comes_before(query, *query.after, key));
}

MergedRead::MergedRead(const StreamQuery& query, std::vector<SharedEntry> changes,
                       StreamReader& reader)
    : query_(query), changes_(std::move(changes)), reader_(reader) {}

void MergedRead::pass_on(const StreamEntry& entry) {
  if (goes_on_ && !entry.body.empty() && entry.to.value_or(WallTime::max()) >= query_.ends_from &&
      (!query_.admits || query_.admits(entry.body))) {
    goes_on_ = reader_.visit(entry);
  }
}

bool MergedRead::add(const StreamEntry& stored) {
  while (next_ < changes_.size() && comes_before(query_, changes_[next_]->key, stored.key)) {
    pass_on(*changes_[next_++]);
  }
  const bool is_replaced = next_ < changes_.size() && changes_[next_]->key == stored.key;
  if (!is_replaced && asks_for(query_, stored.key)) {
    pass_on(stored);
  }
  return goes_on_;
}

void MergedRead::finish() {
  while (goes_on_ && next_ < changes_.size()) {
    pass_on(*changes_[next_++]);
  }
  reader_.conclude();
}

}  // namespace edgestate::snapshot
