#pragma once

#include "cli/settings/settings.h"

// At a site with a server, users ask that, and the site's own commands work on the store behind it.
namespace fw {

// Chooses which of the two this command does. `names_store` if it was given a store of its own.
void settle_service(const Arguments& arguments, const Environment& environment, bool names_store,
                    Settings& settings);

// Root's commands that keep the site's store become its owner, since a file server may take root for nobody.
// A user who asks the server is told that they are not for them.
Result<void> enter_service(const Arguments& arguments, Settings& settings);

}  // namespace fw
