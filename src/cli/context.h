#pragma once

#include <string>
#include <string_view>

#include <functional>
#include <memory>
#include "analysis/rules/site.h"
#include "cli/command.h"
#include "formats/training/lines/user_pattern.h"
#include "os/process/environment.h"
#include "render/sheet/answer.h"
#include "store/store.h"
#include "store/store_settings.h"

namespace fw {

struct Caller;
struct RecordingPlaces;
class ServerClient;

// The settings that any command may read.
struct CommonSettings : StoreSettings {
  Rules rules;
  std::vector<UserPattern> patterns;
  bool shares_arguments = false;  // With engines, and in saved pages.
  std::string color = "auto";
  std::vector<std::string> files;  // That were read.
};

// What every command is given.
struct Context {
  Arguments arguments;
  Environment environment;
  const CommonSettings& settings;
  Format format = Format::kTable;
  Millis now = 0;
  std::vector<std::string> settings_problems;
  const Caller* caller = nullptr;  // Where `serve` runs this command for someone: see served/caller.h.

  // 0 where that is no terminal.
  std::size_t columns_on(int fd) const;
  Terminal terminal_on(int fd) const;
  Terminal terminal() const;
  // For messages. It holds no secret.
  std::string store_name() const;
  // For commands that write.
  Result<std::string> store_folder() const;
  Result<std::unique_ptr<Store>> open_store() const;
  // For the store's server, or else the site's.
  ServerClient server_client(std::function<void(std::string_view)> on_message) const;
  // Whether a caller may see only some jobs.
  bool is_restricted() const;
  // Of a user's job or share of an account. It is false only for a caller.
  bool may_see(const std::string& user, const std::string& account) const;
  // Without a server: the engine, or else the user's store, the site's and the ledger as one.
  std::unique_ptr<Store> open_local(Millis time) const;
  // Where a job that only Slurm knows may have a recording.
  RecordingPlaces recording_places() const;
  // To standard output, in the format that was asked for.
  Result<void> print_answer(const Answer& answer) const;
  // The file that `option` asks for, or would. A caller's is handed to them: see served/caller.h.
  Result<void> save(const std::string& option, const std::string& path, std::string_view content) const;
  // Then nothing but the answer may go to standard output, and it is printed once.
  bool is_machine_readable() const { return format != Format::kTable; }
};

// To standard output. Fails if the text cannot all be written.
Result<void> print(std::string_view text);
// "flopwatch: TEXT" to standard error.
void complain(std::string_view text);
void warn_of(const std::vector<std::string>& warnings);

// Writes it whole or not at all, and says so on standard error.
Result<void> save_file(const std::string& path, std::string_view content);

}  // namespace fw
