#include "gateway/mqtt/settings.hpp"

#include <fmt/format.h>

#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>
#include <cstdint>

#include "gateway/core/text.hpp"
#include "gateway/settings/spelling.hpp"
#include "gateway/settings/values.hpp"

namespace edgestate {
namespace {

struct Scheme {
  std::string_view name;
  std::uint16_t port;
};

Scheme to_scheme(const Setting& name) {
  constexpr Scheme plain{"mqtt", 1883};
  constexpr Scheme secure{"mqtts", 8883};
  return to_choice<Scheme>(name, {{"mqtt", plain},
                                  {"mqtts", secure},
                                  {"ws", {"ws", 80}},
                                  {"wss", {"wss", 443}},
                                  {"tcp", plain},
                                  {"ssl", secure}});
}

/// Sets the URL in its full form, and the login if the URL holds one.
void set_broker(LinkOptions& options, const Setting& url) {
  const bool has_scheme = url.text.find("://") != std::string::npos;
  const std::string text = has_scheme ? url.text : "mqtt://" + url.text;
  const auto parsed = boost::urls::parse_uri(text);
  // An unescaped "/", "?" or "#" in a password makes the rest of it look like a path.
  const bool has_login = text.find('@') != std::string::npos;
  if (has_login && (!parsed || !parsed->has_userinfo())) {
    url.fail(
        "this is not a URL such as mqtt://user:password@host:1883; percent-encode the login, "
        "or give it as username and password");
  }
  if (!parsed || parsed->encoded_host().empty() || parsed->has_fragment()) {
    url.fail(fmt::format("{} is not a URL such as mqtt://host:1883",
                         has_login ? "this" : in_quotes(url.text)));
  }

  const Scheme scheme = to_scheme({std::string(parsed->scheme()), url.origin + ": the scheme"});
  const std::uint16_t port = parsed->has_port() ? to_port(parsed->port(), url) : scheme.port;
  std::string resource(parsed->encoded_resource());
  if (!scheme.name.starts_with("ws")) {
    if (resource.size() > 1) {
      url.fail("only ws:// and wss:// URLs have a path; topics belong in a [[source]]");
    }
    resource.clear();
  }
  options.url =
      fmt::format("{}://{}:{}{}", scheme.name, lower_case(parsed->encoded_host()), port, resource);
  if (parsed->has_userinfo()) {
    options.username = parsed->user();
    options.password = parsed->password();
  }
}

void read_login(const Entry& table, const Overrides& overrides, LinkOptions& link) {
  const auto url = pick(overrides.broker, table, "url", &Entry::text);
  if (url) {
    set_broker(link, *url);
  }
  // A login in the URL of a flag or variable beats the file's, as the URL itself does.
  const bool file_is_beaten = overrides.broker && !link.username.empty();
  if (const auto username = pick(overrides.username, table, "username", &Entry::text)) {
    if (overrides.username || !file_is_beaten) {
      link.username = username->text;
    }
  }
  if (overrides.password || !file_is_beaten || link.password.empty()) {
    if (const auto password = pick_secret(overrides.password, table, "password")) {
      link.password = password->text;
      if (!link.version_5 && link.username.empty() && !link.password.empty()) {
        password->fail("MQTT 3.1.1 has no password without a username; add one");
      }
    }
  }
}

void read_tls(const Entry& table, const Overrides& overrides, LinkOptions& link) {
  const auto read_path = [&](std::string_view key, std::filesystem::path& target) {
    const auto entry = table.find(key);
    if (entry && link.uses_tls()) {
      const Setting path = entry->path();
      read_text_file(path, most_file_bytes);
      target = path.text;
    } else if (entry && !overrides.broker) {
      entry->fail("the link would not be encrypted; start the url with mqtts:// or wss://");
    }
  };
  read_path("ca_file", link.ca_file);
  read_path("cert_file", link.cert_file);
  read_path("key_file", link.key_file);
  if (!link.key_file.empty() && link.cert_file.empty()) {
    table.find("key_file")->fail("needs cert_file, the certificate that goes with it");
  }
}

void read_session(const Entry& table, LinkOptions& link) {
  if (const auto expiry = table.find("session_expiry")) {
    link.session_expiry = to_duration(expiry->setting(), Duration::zero());
    if (link.session_expiry > std::chrono::days{365}) {
      expiry->fail("must be at most 365d");
    }
  }
  // QoS 0 under 3.1.1, where a client cannot ask for the window that a large replay at QoS 1 needs.
  link.qos = link.version_5 || link.keeps_session() ? 1 : 0;
  if (const auto qos = table.find("qos")) {
    link.qos = to_integer(qos->setting(), 0, 2);
    if (link.qos == 0 && link.keeps_session()) {
      qos->fail("a broker keeps no message at QoS 0; make it 1, or leave out session_expiry");
    }
  }
}

}  // namespace

PartKeys link_keys() {
  return {{"mqtt",
           {"url", "version", "qos", "client_id", "username", "password", "password_file",
            "ca_file", "cert_file", "key_file", "session_expiry", "max_packet_size"}}};
}

LinkOptions read_link(const Entry& top, const Overrides& overrides) {
  const Entry table = top.table("mqtt");
  LinkOptions link;
  if (const auto version = table.find("version")) {
    link.version_5 =
        to_choice<bool>(version->setting(), {{"5", true}, {"5.0", true}, {"3.1.1", false}});
  }
  read_session(table, link);
  if (const auto size = table.find("max_packet_size")) {
    link.max_packet_size = static_cast<std::size_t>(to_size(size->setting(), 4 << 10, 256 << 20));
  }
  table.read("client_id", link.client_id);
  read_login(table, overrides, link);
  read_tls(table, overrides, link);
  return link;
}

void compare_link(const LinkOptions& running, const LinkOptions& wanted, ChangedKeys& changed) {
  changed.compare("mqtt.url", running.url, wanted.url);
  changed.compare("mqtt.version", running.version_5, wanted.version_5);
  changed.compare("mqtt.qos", running.qos, wanted.qos);
  changed.compare("mqtt.session_expiry", running.session_expiry, wanted.session_expiry);
  changed.compare("mqtt.max_packet_size", running.max_packet_size, wanted.max_packet_size);
  changed.compare("mqtt.client_id", running.client_id, wanted.client_id);
  changed.compare("mqtt.username", running.username, wanted.username);
  changed.compare("mqtt.password", running.password, wanted.password);
  changed.compare("mqtt.ca_file", running.ca_file, wanted.ca_file);
  changed.compare("mqtt.cert_file", running.cert_file, wanted.cert_file);
  changed.compare("mqtt.key_file", running.key_file, wanted.key_file);
}

}  // namespace edgestate
