// Goes only into a static program. A system's nsswitch.conf may name plugins, which would load that system's
// C library beside ours. So names are looked up only in the ways that are built in.

#include <nss.h>

namespace {

[[gnu::constructor]] void use_built_in_lookups() {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("services", "files");
  __nss_configure_lookup("group", "files");
}

}  // namespace
