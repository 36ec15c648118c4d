#include "cli/settings/service.h"

#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "core/base/text.h"
#include "formats/slurm/sacct_reader.h"
#include "os/files/access.h"
#include "os/files/files.h"
#include "os/process/process.h"
#include "os/process/user_process.h"

namespace fw {
namespace {

// Those that need the site's store and ledger, and nothing else of root's.
bool keeps_site(const Arguments& arguments) {
  const std::string& name = arguments.command->name;
  const std::string first = arguments.operands.empty() ? "" : arguments.operands[0];
  return is_one_of(name, {"serve", "idle", "digest", "suspects", "baseline", "prune"}) ||
         (name == "slurm" && is_one_of(first, {"sync", "shadow"})) || (name == "alerts" && first.empty()) ||
         (name == "export" && lower(arguments.text("--format")) == "xdmod") ||
         (name == "import" &&
          is_sacct_output(peek_file(first), {.columns = join(arguments.list("--columns"), ",")}));
}

// These stay root, and take the owner's place only while they touch the store.
bool keeps_node(const Arguments& arguments) {
  return is_one_of(arguments.command->name, {"agent", "health", "slurm", "doctor"});
}

bool works_for_site(const Arguments& arguments, const Environment& environment, const std::string& folder,
                    const ServiceSettings& service) {
  // `run` must not wait for a name service.
  if (!keeps_node(arguments) && !keeps_site(arguments)) return user_name(environment) == service.user;
  if (::geteuid() == 0) return true;
  return service.user.empty() ? ::access(folder.c_str(), W_OK) == 0
                              : name_of_user(::geteuid()) == service.user;
}

// Below the agent's, which is root's.
Result<void> make_state_folder(const std::string& folder, const Account& owner) {
  constexpr mode_t kOpenToAll = 0755;
  const auto above = make_trusted_folder(folder_of(folder), kOpenToAll);
  if (!above) return above.error();
  ::mkdir(folder.c_str(), S_IRWXU);
  return ::lchown(folder.c_str(), owner.uid, owner.gid) == 0 ? Result<void>()
                                                             : system_error("give away", folder);
}

}  // namespace

void settle_service(const Arguments& arguments, const Environment& environment, bool names_store,
                    Settings& settings) {
  const ServiceSettings& service = settings.service;
  if (!service.url && service.user.empty() && service.store.empty()) return;
  const std::string place = service.store.empty() ? settings.site_store : service.store;
  if (names_store) {
    if (settings.store == place || is_same_file(settings.store, place)) settings.store_owner = service.user;
  } else if (!works_for_site(arguments, environment, place, service)) {
    settings.asks_site_server = service.url.has_value();
    if (service.url) settings.site_store.clear();
  } else if (arguments.command->name != "prune") {  // Which deletes from the site's only if that is named.
    const bool is_engine = place.starts_with(kEngineScheme);
    settings.store_owner = service.user;
    settings.site_store = is_engine ? "" : place;
    if (is_engine || (!service.user.empty() && keeps_site(arguments))) settings.store = place;
  }
}

Result<void> enter_service(const Arguments& arguments, Settings& settings) {
  const std::string& name = arguments.command->name;
  const bool clears = name == "suspects" && arguments.has("--clear");
  if (settings.asks_site_server && (is_one_of(name, {"idle", "digest"}) || clears))
    return fail("{} is for the site's operators. Run it as root, on the machine that has the ledger",
                clears ? "suspects --clear" : name);
  if (settings.store_owner.empty() || !keeps_site(arguments)) return {};
  std::string& state_folder = settings.agent.state_folder;
  state_folder += "/service";
  settings.engine.cache_folder = state_folder + "/summaries";
  if (::geteuid() != 0) return {};
  const auto owner = find_account(settings.store_owner);
  if (!owner) return fail("service.user: {}", owner.error().message);
  if (auto made = make_state_folder(state_folder, *owner); !made) return made;
  return name == "serve" ? become(*owner) : become_except_for_tools(*owner);
}

}  // namespace fw
