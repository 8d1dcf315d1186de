#include "gateway/http/exchange.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/url/pct_string_view.hpp>

#include "gateway/core/json_writer.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::http {
namespace {

// A parameter takes far more memory than its bytes on the wire.
constexpr std::size_t max_parameters = 100;

/// Removes the text up to the first separator from `rest`, and returns it.
std::string_view take_until(std::string_view& rest, char separator) {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), taken.size() + 1));
  return taken;
}

std::string percent_decoded(std::string_view text, bool plus_is_space) {
  const auto checked = boost::urls::make_pct_string_view(text);
  if (!checked) {
    throw Problem(400, fmt::format("\"{}\" is not percent-encoded properly; write a % as %25",
                                   printable(text)));
  }
  boost::urls::encoding_opts options;
  options.space_as_plus = plus_is_space;
  return checked->decode(options);
}

}  // namespace

std::optional<std::string_view> Request::parameter(std::string_view name) const {
  const auto found = parameters.find(name);
  if (found == parameters.end() || found->second.empty()) {
    return std::nullopt;
  }
  return found->second;
}

bool Request::flag(std::string_view name, bool otherwise) const {
  const auto given = parameter(name);
  if (!given) {
    return otherwise;
  }
  const std::string word = lower_case(*given);
  if (word != "true" && word != "1" && word != "false" && word != "0") {
    throw Problem(400, fmt::format("{} must be true or false, not \"{}\"", name, printable(word)));
  }
  return word == "true" || word == "1";
}

std::optional<std::string_view> Request::header(std::string_view name) const {
  const auto found = headers.find(name);
  if (found == headers.end()) {
    return std::nullopt;
  }
  return found->second;
}

// Not Boost.URL's parser: it refuses the brackets and UTF-8 that browsers and curl leave unescaped.
void parse_target(std::string_view target, Request& request) {
  request.path = percent_decoded(take_until(target, '?'), false);
  while (!target.empty()) {
    std::string_view pair = take_until(target, '&');
    std::string name = percent_decoded(take_until(pair, '='), true);
    request.parameters[std::move(name)] = percent_decoded(pair, true);
    if (request.parameters.size() > max_parameters) {
      throw Problem(400, fmt::format("the query has more than {} parameters", max_parameters));
    }
  }
}

std::vector<std::string_view> split_list(std::string_view list) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    const std::string_view item = take_until(list, ',');
    const std::size_t first = item.find_first_not_of(" \t");
    if (first != std::string_view::npos) {
      items.push_back(item.substr(first, item.find_last_not_of(" \t") - first + 1));
    }
  }
  return items;
}

Response problem(unsigned status, std::string_view detail) {
  Response response{.status = status, .content_type = "application/problem+json"};
  JsonWriter json(response.body);
  json.begin_object();
  json.member("title", status_title(status));
  json.member("status", std::uint64_t{status});
  json.member("detail", detail);
  json.end_object();
  return response;
}

}  // namespace edgestate::http
