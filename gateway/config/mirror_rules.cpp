#include <fmt/format.h>

#include <string>
#include <vector>

#include "gateway/config/addresses.hpp"
#include "gateway/config/rules.hpp"
#include "gateway/config/secrets.hpp"
#include "gateway/config/values.hpp"

namespace edgestate {
namespace {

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

}  // namespace

std::optional<MirrorOptions> read_mirror(const Entry& table) {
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
  const auto url = table.find("url");
  if (!url) {
    return std::nullopt;
  }
  read_mirror_servers(*url, mirror);
  read_server_login(table, "", mirror.login);
  read_sentinel_keys(table, mirror);
  return mirror;
}

}  // namespace edgestate
