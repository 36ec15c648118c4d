#include "cli/context.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/served/caller.h"
#include "core/base/text.h"
#include "os/files/fd.h"
#include "os/files/files.h"
#include "os/process/process.h"
#include "query/report/missing_recording.h"
#include "server/visible_jobs.h"
#include "store/folder/folder_store.h"
#include "store/folder/spare_store.h"
#include "store/ledger/engine_with_ledger.h"
#include "store/ledger/store_with_ledger.h"
#include "store/remote/store_with_server.h"

namespace fw {

std::size_t Context::columns_on(int fd) const {
  winsize size{};
  return caller ? caller->columns : ::ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

Terminal Context::terminal_on(int fd) const {
  constexpr std::size_t kNarrow = 60, kWide = 110;
  Terminal look;
  look.colour = settings.color == "always" ||
                (settings.color == "auto" && ::isatty(fd) && environment.text("TERM") != "dumb");
  if (caller) look.colour = caller->wants_colour;
  if (const std::size_t columns = columns_on(fd); columns > 0)
    look.width = std::clamp(columns, kNarrow, kWide);
  return look;
}

Terminal Context::terminal() const { return terminal_on(STDOUT_FILENO); }

Result<std::unique_ptr<Store>> Context::open_store() const {
  using Opened = std::unique_ptr<Store>;
  if (caller) return Opened(std::make_unique<VisibleJobs>(open_local(now), caller->viewer));
  if (settings.server) return Opened(std::make_unique<RemoteStore>(server_client(complain), now));
  if (settings.asks_site_server)
    return Opened(std::make_unique<StoreWithServer>(open_local(now), server_client(complain),
                                                    settings.rules.summary_stamp(), now, complain));
  if (settings.engine.url) return open_local(now);
  const auto folder = store_folder();
  return folder || path_exists(settings.site_store) || stands_in_for(spare_store(environment), "")
             ? Result(open_local(now))
             : folder.error();
}

ServerClient Context::server_client(std::function<void(std::string_view)> on_message) const {
  return {settings.server ? *settings.server : *settings.service.url, settings.service,
          environment.text("FLOPWATCH_TOKEN"), std::move(on_message)};
}

bool Context::is_restricted() const { return caller && !caller->viewer.sees_all; }

bool Context::may_see(const std::string& user, const std::string& account) const {
  return !caller || caller->viewer.may_see(Job{{.user = user}}, account);
}

std::unique_ptr<Store> Context::open_local(Millis time) const {
  if (settings.engine.url)
    return std::make_unique<EngineWithLedger>(settings.engine, time, settings.ledger_address());
  FolderStore folders(settings.store.empty() ? settings.site_store : settings.store, time);
  if (!settings.store.empty() && path_exists(settings.site_store) &&
      !is_same_file(settings.store, settings.site_store))
    folders.also_read(settings.site_store);
  if (const std::string spare = spare_store(environment); stands_in_for(spare, settings.store))
    folders.also_read(spare);
  if (is_restricted() && caller->viewer.accounts.empty()) folders.read_only_of(caller->viewer.user);
  return std::make_unique<WithMissingRecordings<StoreWithLedger>>(recording_places(), std::move(folders),
                                                                  settings.ledger_address());
}

RecordingPlaces Context::recording_places() const {
  const bool reads_all = ::geteuid() == 0 || caller || !settings.store_owner.empty();
  RecordingPlaces places{.stores = {settings.site_store, settings.store},
                         .ledger = settings.ledger_address(),
                         .reader = reads_all ? "" : user_name(environment)};
  std::erase(places.stores, "");
  // An empty one is a bare mount point.
  const auto entries = list_directory(settings.site_store);
  if (settings.site_store != kUsualSiteStore &&
      (entries ? entries->empty() : !path_exists(settings.site_store)))
    places.absent_site_store = settings.site_store;
  return places;
}

Result<void> Context::print_answer(const Answer& answer) const {
  return write_answer(answer, format, print, complain);
}

Result<void> Context::save(const std::string& option, const std::string& path,
                           std::string_view content) const {
  return caller ? print(pack_file({option, path, std::string(content)})) : save_file(path, content);
}

Result<std::string> Context::store_folder() const {
  if (settings.server)
    return misuse("{} needs a folder as its store: a server can only be read", arguments.command->name);
  if (settings.engine.url)
    return misuse("{} needs a folder as its store, and not an engine", arguments.command->name);
  if (settings.store.empty())
    return fail("there is no store: set HOME or FLOPWATCH_STORE, or pass --store DIR");
  return settings.store;
}

Result<void> print(std::string_view text) {
  return write_all(STDOUT_FILENO, text) ? Result<void>() : system_error("write to", "standard output");
}

void complain(std::string_view text) {
  const std::string line = fmt::format("flopwatch: {}\n", text);
  std::string_view left = line;
  write_all(STDERR_FILENO, left);
}

Result<void> save_file(const std::string& path, std::string_view content) {
  auto saved = write_whole_file(path, [&](const WriteBytes& write) { return write(content); });
  if (saved) complain("wrote " + printable(path));
  return saved;
}

std::string Context::store_name() const {
  if (caller) return "the site's store";
  const auto& url = settings.server ? settings.server : settings.engine.url;
  return url ? url->authority() : printable(settings.store);
}

void warn_of(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) complain("warning: " + warning);
}

}  // namespace fw
