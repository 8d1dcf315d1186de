#include <nss.h>

namespace {

// For any other service in /etc/nsswitch.conf, such as the mdns4_minimal of Raspberry Pi OS, a
// static glibc loads the system's plug-in and with it the system's glibc, which is safe only if
// the two are of one version. These two services are built in.
[[gnu::constructor]] void use_built_in_name_services() {
  __nss_configure_lookup("hosts", "files dns");
}

}  // namespace
