#include "gateway/http/frame_ancestors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>
#include <sstream>
#include <vector>

#include "gateway/core/text.hpp"
#include "gateway/settings/spelling.hpp"

namespace edgestate {
namespace {

std::string to_frame_source(const std::string& word, const Setting& whole) {
  for (const std::string keyword : {"self", "none"}) {
    if (word == keyword || word == "'" + keyword + "'") {
      return "'" + keyword + "'";
    }
  }
  const auto url = boost::urls::parse_uri(word);
  const bool is_origin = url && (url->scheme() == "http" || url->scheme() == "https") &&
                         !url->encoded_host().empty() && url->encoded_resource().size() <= 1;
  // These characters rule out a login, and anything that would end the policy's directive.
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz0123456789.-*:/";
  if (!is_origin || word.find_first_not_of(allowed) != std::string::npos) {
    whole.fail(
        fmt::format(R"({} is not "self", "none" or an origin such as "http://ha.local:8123")",
                    in_quotes(word)));
  }
  return std::string(url->encoded_origin());
}

}  // namespace

std::string read_frame_ancestors(const Entry& http_table, const Overrides& overrides) {
  std::vector<Setting> settings;
  if (overrides.frame_ancestors) {
    settings.push_back(*overrides.frame_ancestors);
  } else if (const auto entry = http_table.find("frame_ancestors")) {
    for (const Entry& element : entry->elements()) {
      settings.push_back(element.text());
    }
  }

  std::vector<std::string> sources;
  for (const Setting& setting : settings) {
    std::string text = lower_case(setting.text);
    std::ranges::replace(text, ',', ' ');
    std::istringstream words(text);
    for (std::string word; words >> word;) {
      sources.push_back(to_frame_source(word, setting));
    }
  }
  if (sources.size() > 1 && std::ranges::count(sources, "'none'") > 0) {
    settings.front().fail(R"("none" must stand alone)");
  }
  return sources.empty() ? "'none'" : fmt::format("{}", fmt::join(sources, " "));
}

}  // namespace edgestate
