#include "features/doctor/server_diagnosis.h"

#include <string>
#include <utility>

namespace fw {

Check diagnose_server(ServerClient server) {
  const auto check = [](Check::Status status, std::string detail, std::string fix = "") {
    return Check{"site_server", "The site's server", status, std::move(detail), std::move(fix)};
  };
  const auto answer = server.get("catalogue", {});
  if (!answer)
    return check(Check::Status::kFault, answer.error().message + ".",
                 "On its machine, an operator looks at: systemctl status flopwatch-serve");
  return check(Check::Status::kOk, fmt::format("{} knows who you are.", server.address().authority()));
}

}  // namespace fw
