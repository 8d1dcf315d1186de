#include "gateway/mirror/settings.hpp"

#include <fmt/format.h>

#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>
#include <string>
#include <utility>

#include "gateway/core/text.hpp"
#include "gateway/settings/secrets.hpp"
#include "gateway/settings/spelling.hpp"
#include "gateway/settings/values.hpp"
#include "storage/live/settings.hpp"

namespace edgestate {
namespace {

/// Adds the address of a Redis URL, whose default port depends on `options.mode`, and sets the
/// login and the database if it holds them.
void add_mirror_server(MirrorOptions& options, const Setting& url) {
  const bool has_scheme = url.text.find("://") != std::string::npos;
  const std::string text = has_scheme ? url.text : "redis://" + url.text;
  const auto parsed = boost::urls::parse_uri(text);
  // The text is never repeated, as a password in it may be what makes it a bad URL.
  if (!parsed || parsed->encoded_host().empty() || parsed->has_query() || parsed->has_fragment() ||
      parsed->has_userinfo() != (text.find('@') != std::string::npos)) {
    url.fail(
        "this is not a URL such as redis://host:6379; percent-encode a login, or give it as "
        "username and password");
  }
  const std::string scheme = lower_case(parsed->scheme());
  const bool encrypted = scheme == "rediss" || scheme == "valkeys";
  if (!encrypted && scheme != "redis" && scheme != "valkey") {
    url.fail("must start with redis:// or valkey://, or for TLS with rediss:// or valkeys://");
  }
  if (!options.addresses.empty() && encrypted != options.tls.has_value()) {
    url.fail("either all of the servers use TLS or none does; give them one scheme");
  }
  if (encrypted) {
    options.tls.emplace();
  }

  ServerAddress address{lower_case(parsed->host()), 6379};
  if (address.host.starts_with('[')) {
    address.host = address.host.substr(1, address.host.size() - 2);
  }
  if (parsed->has_port()) {
    address.port = to_port(parsed->port(), url);
  } else if (options.mode == MirrorMode::sentinel) {
    address.port = 26379;
  }
  options.addresses.push_back(std::move(address));

  if (const std::string path = parsed->path(); path.size() > 1) {
    options.database = to_integer({path.substr(1), url.origin + ": the database"}, 0, 65535);
  }
  if (parsed->has_userinfo()) {
    if (!parsed->has_password()) {
      url.fail("write the login as user:password@, or as :password@ for the default user");
    }
    options.login = {parsed->user(), parsed->password()};
  }
}

void read_server_login(const Entry& table, std::string_view key_prefix, ServerLogin& login) {
  table.read(fmt::format("{}username", key_prefix), login.username);
  if (const auto password = find_secret(table, fmt::format("{}password", key_prefix))) {
    login.password = password->text;
  }
}

std::string to_site(const Entry& entry) {
  std::string site = entry.string();
  // A colon would let one site's keys pass for another's, braces would put a whole site in one slot
  // of a cluster, and the rest mean something in a pattern of keys.
  if (site.size() > limits::name_bytes || site.find_first_of(":{}*?[]\\") != std::string::npos) {
    entry.fail(R"(must be a name such as "plant1", with none of : { } * ? [ ] \, in 255 bytes)");
  }
  return site;
}

void read_mirror_servers(const Entry& url, MirrorOptions& mirror) {
  for (const Entry& element : url.elements()) {
    add_mirror_server(mirror, element.text());
  }
  if (mirror.addresses.empty()) {
    url.fail("is empty; give a URL, or leave it out for no mirror");
  }
  if (mirror.mode == MirrorMode::standalone && mirror.addresses.size() > 1) {
    url.fail(R"(several servers need mode = "sentinel" or mode = "cluster")");
  }
  if (mirror.mode == MirrorMode::cluster && mirror.database != 0) {
    url.fail("a cluster has no database but 0");
  }
}

void read_sentinel_keys(const Entry& table, MirrorOptions& mirror) {
  if (mirror.mode != MirrorMode::sentinel) {
    for (const std::string_view key :
         {"master_name", "sentinel_username", "sentinel_password", "sentinel_password_file"}) {
      if (const auto entry = table.find(key)) {
        entry->fail(R"(is only for mode = "sentinel")");
      }
    }
    return;
  }
  table.read("master_name", mirror.master_name);
  if (mirror.master_name.empty()) {
    table.find("mode")->fail(
        "needs master_name, the name under which the Sentinels know the master");
  }
  read_server_login(table, "sentinel_", mirror.sentinel_login);
  if (mirror.sentinel_login.empty()) {
    mirror.sentinel_login = mirror.login;
  }
}

void read_mirror_tls(const Entry& table, MirrorOptions& mirror) {
  const auto read_path = [&](std::string_view key) -> std::string {
    const auto entry = table.find(key);
    if (!entry) {
      return {};
    }
    if (!mirror.tls) {
      entry->fail("the link would not be encrypted; start the url with rediss:// or valkeys://");
    }
    read_text_file(entry->path(), most_file_bytes);
    return entry->path().text;
  };
  const net::TlsFiles files{read_path("ca_file"), read_path("cert_file"), read_path("key_file")};
  if (!files.key_file.empty() && files.cert_file.empty()) {
    table.find("key_file")->fail("needs cert_file, the certificate that goes with it");
  }
  if (mirror.tls) {
    mirror.tls = files;
  }
}

Duration to_mirror_timeout(const Entry& entry) {
  const Duration timeout = to_duration(entry.setting(), std::chrono::milliseconds{100});
  if (timeout > std::chrono::minutes{10}) {
    entry.fail("must be at most 10m");
  }
  return timeout;
}

}  // namespace

PartKeys mirror_keys() {
  return {{"mirror",
           {"url", "mode", "master_name", "site", "username", "password", "password_file",
            "sentinel_username", "sentinel_password", "sentinel_password_file", "while_online_ttl",
            "status", "timeout", "ca_file", "cert_file", "key_file"}}};
}

std::optional<MirrorOptions> read_mirror(const Entry& top) {
  const Entry table = top.table("mirror");
  MirrorOptions mirror;
  if (const auto mode = table.find("mode")) {
    mirror.mode = to_choice<MirrorMode>(mode->text(), {{"standalone", MirrorMode::standalone},
                                                       {"sentinel", MirrorMode::sentinel},
                                                       {"cluster", MirrorMode::cluster}});
  }
  if (const auto site = table.find("site")) {
    mirror.site = to_site(*site);
  }
  if (const auto ttl = table.find("while_online_ttl")) {
    mirror.while_online_ttl = to_duration(ttl->setting(), std::chrono::seconds{1});
  }
  if (const auto timeout = table.find("timeout")) {
    mirror.timeout = to_mirror_timeout(*timeout);
  }
  table.read("status", mirror.status);
  const auto url = table.find("url");
  if (!url) {
    return std::nullopt;
  }
  read_mirror_servers(*url, mirror);
  read_server_login(table, "", mirror.login);
  read_sentinel_keys(table, mirror);
  read_mirror_tls(table, mirror);
  return mirror;
}

}  // namespace edgestate
