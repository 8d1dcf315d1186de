#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gateway/templates/datum.hpp"

namespace edgestate::templates {

/// Takes a template's source apart, as the parser asks for each piece. Inside a tag it skips
/// whitespace. Throws `Unsupported`.
class Scanner {
 public:
  explicit Scanner(std::string_view source);

  bool at_end() const { return rest_.empty(); }
  /// The text up to the next `{{` or `{%`, without comments.
  std::string take_text();
  /// `opener` is `{{` or `{%`, and `closer` is `}}` or `%}`.
  bool open_tag(std::string_view opener);
  void close_tag(std::string_view closer);

  /// A symbol, or a whole word.
  bool sees(std::string_view token);
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// As `accept`, but not for the `-` or `%` that begins the end of a tag.
  bool accept_operator(std::string_view symbol);

  /// Empty if no name comes next.
  std::string_view take_name();
  /// After a dot only an integer counts, so that `a.0.1` is two items.
  std::optional<Datum> take_number(bool integer_only);
  std::optional<std::string> take_string();

  [[noreturn]] void refuse() const;

 private:
  bool skip(std::string_view text);
  void take_escape(std::string& out);

  std::string_view rest_;
};

}  // namespace edgestate::templates
