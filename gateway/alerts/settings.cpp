#include "gateway/alerts/settings.hpp"

namespace edgestate {

PartKeys alert_keys() {
  return {{"home_assistant", {"discovery"}}};
}

bool read_home_assistant_discovery(const Entry& top) {
  bool discovery = false;
  top.table("home_assistant").read("discovery", discovery);
  return discovery;
}

}  // namespace edgestate
