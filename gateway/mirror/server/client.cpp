#include "gateway/mirror/server/client.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "gateway/core/text.hpp"
#include "gateway/mirror/server/resp.hpp"

namespace edgestate::mirror {
namespace {

constexpr int most_redirects = 5;
constexpr std::string_view keys_per_page = "1000";
// What HPEXPIREAT says of a field that is not there.
constexpr std::int64_t no_such_field = -2;

bool misses_a_field(const redisReply* reply) {
  return std::ranges::any_of(elements_of(*reply), [](const redisReply* field) {
    return number_of(*field) == no_such_field;
  });
}

bool shows_difference(const redisReply& last, Check check, const Write& write) {
  const auto results = elements_of(last);
  switch (check) {
    case Check::none:
      break;
    case Check::length: {
      const std::int64_t length = results.empty() ? number_of(last) : number_of(*results.back());
      return std::cmp_not_equal(length, write.length) ||
             std::ranges::any_of(results, misses_a_field);
    }
    case Check::found:
      return number_of(last) == 0;
    case Check::fields_found:
      return misses_a_field(&last);
  }
  return false;
}

std::string describe_refusal(const Node& node, std::string_view error) {
  return fmt::format("{} refuses: {}", printable(node.address().text()), printable(error));
}

}  // namespace

Client::Client(const MirrorOptions& options)
    : options_(options), key_prefix_(options.key_prefix()), topology_(options) {}

void Client::run(Job& job) {
  topology_.look_after();
  write_all(job);
  if (job.listing != Listing::none) {
    list_page(job.listing, job.report);
  }
  if (job.status.cursor) {
    list_statuses(job.status);
  }
  job.report.health = topology_.health();
  job.report.renewed = topology_.take_renewed();
}

std::string_view Client::key_of(const Write& write) {
  switch (write.target) {
    case Target::statuses:
      return key_ = options_.status_key();
    case Target::gateway:
      return key_ = options_.gateway_key_prefix() + write.device;
    case Target::readings:
      break;
  }
  return key_.assign(key_prefix_).append(write.device);
}

void Client::write_all(Job& job) {
  std::vector<Attempt> attempts;
  attempts.reserve(job.writes.size());
  for (std::vector<Write>* writes : {&job.writes, &job.status.writes}) {
    for (Write& write : *writes) {
      if (Node* owner = topology_.owner_of(key_of(write))) {
        attempts.push_back({&write, owner});
      }
    }
  }

  for (int round = 0; round <= most_redirects && !attempts.empty(); ++round) {
    std::vector<Node*> nodes;
    for (const Attempt& attempt : attempts) {
      if (std::ranges::count(nodes, attempt.node) == 0) {
        nodes.push_back(attempt.node);
      }
    }
    // All are sent to before any is read from, so that the servers work at the same time.
    for (Node* node : nodes) {
      send_to(*node, attempts);
    }
    std::vector<Attempt> again;
    for (const Attempt& attempt : attempts) {
      std::string error;
      if (attempt.encoded.replies > 0) {
        attempt.node->use([&](Connection& open) { error = read_replies(open, attempt); });
      }
      if (!error.empty()) {
        handle_error(attempt, error, job, again);
      }
    }
    attempts = std::move(again);
  }
}

void Client::send_to(Node& node, std::vector<Attempt>& attempts) {
  node.use([&](Connection& connection) {
    std::string commands;
    for (Attempt& attempt : attempts) {
      if (attempt.node != &node) {
        continue;
      }
      // A renewed server may hold old values, which the feed did not know when it made this partial
      // write. Have it write the device whole.
      if (node.is_renewed() && !attempt.write->whole) {
        attempt.write->result = Result::differs;
        continue;
      }
      if (attempt.asking) {
        append_command(commands, {"ASKING"});
      }
      attempt.encoded = encode_write(commands, key_of(*attempt.write), *attempt.write,
                                     node.dialect(), node.clock_offset());
      attempt.encoded.replies += attempt.asking ? 1 : 0;
    }
    connection.send(commands);
  });
}

std::string Client::read_replies(Connection& connection, const Attempt& attempt) {
  std::string error;
  const auto keep_first_error = [&error](const redisReply& reply) {
    if (error.empty() && is_error(reply)) {
      error = text_of(reply);
    }
  };
  Reply last;
  for (std::size_t i = 0; i < attempt.encoded.replies; ++i) {
    last = connection.receive();
    keep_first_error(*last);
  }
  // A transaction's own replies come together at its end.
  for (const redisReply* result : elements_of(*last)) {
    keep_first_error(*result);
  }
  if (!error.empty()) {
    return error;
  }

  Write& write = *attempt.write;
  const bool differs = shows_difference(*last, attempt.encoded.check, write);
  write.result = differs && !write.whole ? Result::differs : Result::done;
  return error;
}

void Client::handle_error(const Attempt& attempt, const std::string& error, Job& job,
                          std::vector<Attempt>& again) {
  const bool has_readings = attempt.write->target == Target::readings;
  std::string& refusal = has_readings ? job.report.refusal : job.status.refusal;
  const auto redirect = parse_redirect(error, attempt.node->address());
  if (redirect && options_.mode == MirrorMode::cluster) {
    again.push_back({attempt.write, &topology_.follow(*redirect), !redirect->is_permanent});
  } else if (redirect) {
    refusal = fmt::format("{} is part of a cluster; set mode = \"cluster\" under [mirror]",
                          printable(attempt.node->address().text()));
  } else if (error.starts_with("TRYAGAIN") || (has_readings && error.starts_with("WRONGTYPE"))) {
    attempt.write->result = Result::differs;
  } else {
    refusal = describe_refusal(*attempt.node, error);
    topology_.doubt();
  }
}

void Client::list_page(Listing listing, Report& report) {
  if (listing == Listing::first_page) {
    unlisted_.clear();
    for (const Node* master : topology_.masters()) {
      unlisted_.push_back(master->address());
    }
    cursor_ = "0";
  }
  report.listing_failed = true;
  Node* node = unlisted_.empty() ? nullptr : topology_.find_master(unlisted_.back());
  if (node == nullptr) {
    return;
  }
  node->use([&](Connection& connection) {
    const Reply page =
        connection.ask({"SCAN", cursor_, "MATCH", key_prefix_ + "*", "COUNT", keys_per_page});
    if (is_error(*page)) {
      report.refusal = describe_refusal(*node, text_of(*page));
      return;
    }
    for (const redisReply* key : elements_of(element_of(*page, 1))) {
      if (text_of(*key).starts_with(key_prefix_)) {
        report.listed.emplace_back(text_of(*key).substr(key_prefix_.size()));
      }
    }
    cursor_ = text_of(element_of(*page, 0));
    if (cursor_ == "0") {
      unlisted_.pop_back();
    }
    report.listing_failed = false;
    report.listing_ended = unlisted_.empty();
  });
}

void Client::list_statuses(StatusJob& job) {
  const std::string key = options_.status_key();
  Node* node = topology_.owner_of(key);
  if (node == nullptr) {
    return;
  }
  node->use([&](Connection& connection) {
    const Reply reply = connection.ask({"HSCAN", key, *job.cursor, "COUNT", keys_per_page});
    if (is_error(*reply)) {
      job.refusal = describe_refusal(*node, text_of(*reply));
      topology_.doubt();
      return;
    }
    StatusPage page{.next_cursor = std::string(text_of(element_of(*reply, 0)))};
    const auto words = elements_of(element_of(*reply, 1));
    for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
      page.entries.emplace_back(text_of(*words[at]), text_of(*words[at + 1]));
    }
    job.page = std::move(page);
  });
}

}  // namespace edgestate::mirror
