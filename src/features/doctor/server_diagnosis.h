#pragma once

#include "core/hardware/check.h"
#include "store/remote/server_client.h"

namespace fw {

// Whether the server that site_store names answers us.
Check diagnose_server(ServerClient server);

}  // namespace fw
