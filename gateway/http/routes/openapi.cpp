#include "gateway/http/routes.hpp"

namespace edgestate::http {

void get_openapi(const Call& call) {
  constexpr std::string_view document =
#include "openapi.inc"
      ;
  call.reply->send({.body = std::string(document)});
}

}  // namespace edgestate::http
