#include "gateway/mqtt/link.hpp"

#include <algorithm>
#include <cstdlib>
#include <random>
#include <string_view>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "gateway/mqtt/inbox.hpp"
#include "gateway/mqtt/outbox.hpp"
#include "gateway/mqtt/session.hpp"
#include "storage/clock/system_clock.hpp"

namespace edgestate {
namespace {

constexpr std::size_t outbox_bytes = std::size_t{2} << 20;
constexpr Duration first_retry{250};
constexpr Duration slowest_retry{4000};
// A connection that ends sooner does not reset the pause between attempts.
constexpr Duration steady_after{10'000};
constexpr Duration goodbye_timeout{2000};
constexpr std::string_view shared_id_advice =
    ". If this keeps happening, check that no other client has the same mqtt.client_id";

LinkOptions with_client_id(LinkOptions options) {
  if (options.client_id.empty()) {
    // Within the 23 letters and digits that every broker must accept.
    std::random_device random;
    options.client_id = fmt::format("edgestate{:08x}{:04x}", random(), random() & 0xFFFFU);
  }
  return options;
}

// Paho 1.3.12 sends even plain MQTT to localhost through a web proxy named in the environment.
void forget_web_proxies() {
  unsetenv("http_proxy");
  unsetenv("https_proxy");
}

LinkHandlers with_defaults(LinkHandlers handlers) {
  if (!handlers.on_message) {
    handlers.on_message = [](const Message& /*message*/) {
    };
  }
  if (!handlers.on_connection) {
    handlers.on_connection = [](bool /*connected*/, BootTime /*at*/) {
    };
  }
  return handlers;
}

std::string refusal_advice(const std::vector<std::string>& filters) {
  return fmt::format(
      "the broker refused the subscription to {}: let this user read it in the broker's access "
      "rules, or list only the presets you use in mqtt.presets, which subscribes to less",
      fmt::join(filters, ", "));
}

}  // namespace

class Link::Impl {
 public:
  Impl(Loop& loop, LinkOptions options, std::vector<std::string> filters, LinkHandlers handlers)
      : id_is_chosen_(!options.client_id.empty()),
        options_(with_client_id(std::move(options))),
        handlers_(with_defaults(std::move(handlers))),
        inbox_(loop, handlers_.on_message, {}),
        status_{.broker = options_.url,
                .problem = fmt::format("still connecting to {}", options_.url),
                .since = boot_now(),
                .filters = std::move(filters)},
        reported_(status_) {
    forget_web_proxies();
    thread_ = std::thread([this] { run(); });
  }

  ~Impl() {
    inbox_.refuse();
    outbox_.stop();
    thread_.join();
  }

  Outbox& outbox() { return outbox_; }

  void stop() {
    inbox_.close();
    outbox_.stop();
  }

  LinkStatus status() const {
    LinkStatus status = reported_;
    const Inbox::Pressure pressure = inbox_.pressure();
    status.blocked = pressure.blocked;
    status.dropped_incoming = pressure.dropped;
    status.dropped_outgoing = outbox_.dropped();
    return status;
  }

 private:
  // Paho can reconnect by itself, but then does not say why an attempt failed.
  void run() {
    Duration pause = first_retry;
    while (!outbox_.stopped()) {
      const BootTime began = boot_now();
      attempt();
      if (boot_now() - began > steady_after) {
        pause = first_retry;
      }
      outbox_.sleep(pause);
      pause = std::min(pause * 2, slowest_retry);
    }
  }

  void attempt() {
    try {
      Session session(options_, inbox_,
                      {.on_lost = [this] { outbox_.interrupt(); },
                       .cancelled =
                           [this] {
                             return out_of_time();
                           }});
      session.connect();
      serve(session);
    } catch (const std::exception& error) {
      report_problem(error.what());
    }
  }

  void serve(Session& session) {
    announce(true);
    try {
      subscribe(session, status_.filters);
      publish_status(session, "online");
      work_until_stopped(session);
      publish_status(session, "offline");
      session.disconnect();
    } catch (const std::exception& error) {
      announce(false);
      report_problem(fmt::format("lost the broker at {}: {}; reconnecting{}", options_.url,
                                 error.what(), id_is_chosen_ ? shared_id_advice : ""));
    }
  }

  void work_until_stopped(Session& session) {
    while (true) {
      const Outbox::Work work = outbox_.take();
      if (work.filters) {
        resubscribe(session, *work.filters);
      }
      session.check();
      if (work.publication) {
        session.publish(*work.publication);
      } else if (outbox_.stopped()) {
        return;
      }
    }
  }

  void resubscribe(Session& session, const std::vector<std::string>& filters) {
    // The old ones go first: while old and new overlap, a message would arrive twice.
    for (const std::string& old : std::exchange(status_.filters, filters)) {
      if (std::ranges::count(filters, old) + std::ranges::count(status_.refused_filters, old) ==
          0) {
        session.unsubscribe(old);
      }
    }
    subscribe(session, filters);
  }

  void subscribe(Session& session, const std::vector<std::string>& filters) {
    std::vector<std::string> refused;
    for (const std::string& filter : filters) {
      if (!session.subscribe(filter)) {
        refused.push_back(filter);
      }
    }
    if (!status_.connected) {
      spdlog::info("connected to the broker at {}", options_.url);
      status_.connected = true;
      status_.since = boot_now();
      status_.reconnects = connections_++;
    }
    status_.problem = refused.empty() ? "" : refusal_advice(refused);
    if (!refused.empty()) {
      spdlog::error("{}", status_.problem);
    }
    status_.refused_filters = std::move(refused);
    logged_problems_.clear();
    report();
  }

  void publish_status(Session& session, const char* word) const {
    if (!options_.status_topic.empty()) {
      session.publish({options_.status_topic, word, /*retain=*/true});
    }
  }

  bool out_of_time() const {
    const std::optional<BootTime> stopped = outbox_.stopped();
    return stopped && (!status_.connected || boot_now() - *stopped > goodbye_timeout);
  }

  void announce(bool connected) {
    inbox_.push_task(
        [this, connected, at = boot_now()] { handlers_.on_connection(connected, at); });
  }

  void report_problem(const std::string& problem) {
    if (outbox_.stopped()) {
      return;
    }
    if (std::ranges::count(logged_problems_, problem) == 0) {
      spdlog::warn("{}", problem);
      logged_problems_.push_back(problem);
    }
    if (std::exchange(status_.connected, false)) {
      status_.since = boot_now();
    }
    status_.problem = problem;
    report();
  }

  // Through the inbox, so that the status never runs ahead of what the loop has seen.
  void report() {
    inbox_.push_task([this, status = status_] { reported_ = status; });
  }

  const bool id_is_chosen_;
  const LinkOptions options_;
  const LinkHandlers handlers_;
  Inbox inbox_;
  Outbox outbox_{outbox_bytes};

  // The link thread's own.
  LinkStatus status_;
  std::uint64_t connections_ = 0;
  /// Since the last connection, so that retries add no lines.
  std::vector<std::string> logged_problems_;

  // The loop's own.
  LinkStatus reported_;

  std::thread thread_;
};

Link::Link(Loop& loop, LinkOptions options, std::vector<std::string> filters, LinkHandlers handlers)
    : impl_(std::make_unique<Impl>(loop, std::move(options), std::move(filters),
                                   std::move(handlers))) {}

Link::~Link() = default;

bool Link::publish(Publication publication) {
  return impl_->outbox().push(std::move(publication));
}

void Link::subscribe(std::vector<std::string> filters) {
  impl_->outbox().set_filters(std::move(filters));
}

void Link::stop() {
  impl_->stop();
}

LinkStatus Link::status() const {
  return impl_->status();
}

}  // namespace edgestate
