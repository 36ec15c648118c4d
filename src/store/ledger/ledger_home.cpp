#include "store/ledger/ledger_home.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "core/base/text.h"
#include "os/files/access.h"
#include "os/files/files.h"
#include "os/files/leftovers.h"
#include "os/process/process.h"
#include "store/ledger/schema.h"

namespace fw {
namespace {

constexpr const char* kUsualName = "/ledger.sqlite";

std::string note_beside(const std::string& copy) { return copy + ".home"; }

// The owner comes last, since only the owner may set the mode. What one group could do never passes to
// another.
void keep_permissions(int file, const struct stat& earlier) {
  const bool has_group = ::fchown(file, static_cast<uid_t>(-1), earlier.st_gid) == 0;
  ::fchmod(file, earlier.st_mode & (has_group ? ACCESSPERMS : ACCESSPERMS & ~S_IRWXG));
  [[maybe_unused]] const int needs_privilege = ::fchown(file, earlier.st_uid, static_cast<gid_t>(-1));
}

bool copy_bytes(int from, int to) {
  for (std::array<char, 65536> buffer;;) {
    const ssize_t count = ::read(from, buffer.data(), buffer.size());
    if (count <= 0) return count == 0;
    std::string_view bytes(buffer.data(), count);
    if (!write_all(to, bytes)) return false;
  }
}

// The transaction keeps writers out. `to` keeps its permissions, and is private if it is new.
Result<void> copy_file(Database& database, const std::string& from, const std::string& to) {
  remove_abandoned(folder_of(to), fmt::format("{}.", base_name(to)), ".tmp");
  // It must outlast the transaction: closing any descriptor of a file gives up the process's locks on it.
  const Fd source(::open(from.c_str(), O_RDONLY | O_CLOEXEC));
  if (!source) return system_error("read", from);
  const auto fill = [&](int file) {
    if (struct stat earlier{}; ::stat(to.c_str(), &earlier) == 0) keep_permissions(file, earlier);
    return copy_bytes(source.get(), file);
  };
  return database.transaction([&] {
    const auto copied = replace_file(to, fill, Durability::kSynced);
    return copied ? Result<void>() : copied.error();
  });
}

Result<void> fetch_from_store(const std::string& copy, const std::string& local) {
  constexpr mode_t kOpenToAll = 0755;
  if (auto folder = make_trusted_folder(folder_of(local), kOpenToAll); !folder) return folder.error();
  if (!path_exists(copy)) {
    const auto made = create_new_file(local);
    return made ? Result<void>() : made.error();
  }
  // Opening it rolls back what a killed writer left, and once its tables are up to date, an earlier release
  // no longer writes to it.
  const auto database = open_sqlite(copy, Access::kWrite);
  const auto prepared = database ? prepare_schema(**database, Access::kWrite) : database.error();
  return prepared ? copy_file(**database, copy, local) : prepared;
}

Result<void> write_note(const std::string& copy, const std::string& local) {
  const std::string text = fmt::format("{}:{}\n", host_name(), local);
  const auto written = replace_file(
      note_beside(copy),
      [&](int file) {
        std::string_view left = text;
        return ::fchmod(file, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH) == 0 && write_all(file, left);
      },
      Durability::kSynced);
  return written ? Result<void>() : written.error();
}

}  // namespace

std::optional<LedgerHome> home_of_ledger(const std::string& address) {
  const std::string note = note_beside(address);
  if (is_mysql_address(address) || address == kScratchDatabase || !path_exists(note)) return std::nullopt;
  const std::string text(trim(read_file(note).value_or("")));
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) return LedgerHome{.host = "another machine"};
  LedgerHome home{text.substr(0, colon), text.substr(colon + 1)};
  // Another user's note must not choose what we write.
  home.is_here = home.host == host_name() && read_trusted_file(note);
  return home;
}

Result<std::unique_ptr<Database>> open_at_home(const std::string& copy, const LedgerHome& home,
                                               Access access) {
  if (home.is_here && ::access(home.path.c_str(), R_OK) == 0) return open_sqlite(home.path, access);
  if (access == Access::kRead) return open_sqlite_without_locks(copy);
  if (home.is_here)
    return fail("{}{}", system_error("open", home.path).message,
                path_exists(home.path) ? "" : ". flopwatch slurm sync restores it from the store's copy");
  return fail(
      "the ledger is kept on {}, and this machine only reads the copy of its last sync. Run this there. To "
      "keep the ledger here instead, stop the sync there, run flopwatch slurm sync --copy-now there, delete "
      "{}, and sync here",
      printable(home.host), printable(note_beside(copy)));
}

Result<void> give_ledger_a_home(const std::string& path, const std::string& local_folder) {
  if (const auto home = home_of_ledger(path))
    return home->is_here && !path_exists(home->path) ? fetch_from_store(path, home->path) : Result<void>();
  std::string local = local_folder + kUsualName;
  if (path_exists(local) && !path_exists(path))
    return fail(
        "this machine keeps a ledger, {0}, but {1} has no copy of it. Is the store mounted? If it is a new "
        "one, move {0} into it",
        printable(local), printable(folder_of(path)));
  // One from an earlier time as the home, or of another store, is never overwritten.
  for (int number = 2; path_exists(local); ++number)
    local = fmt::format("{}/ledger.{}.sqlite", local_folder, number);
  if (auto made = make_directories(folder_of(path)); !made) return made;
  if (auto fetched = fetch_from_store(path, local); !fetched) return fetched;
  auto noted = write_note(path, local);
  if (!noted) ::unlink(local.c_str());
  return noted;
}

Result<void> refresh_ledger_copy(const std::string& address, Database& ledger) {
  const auto home = home_of_ledger(address);
  if (!home || !home->is_here) return {};
  // On NFS, a file that loses its last name is gone for its readers on other machines.
  const std::string previous = address + ".previous";
  ::unlink(previous.c_str());
  [[maybe_unused]] const int has_none_at_first = ::link(address.c_str(), previous.c_str());
  const auto copied = copy_file(ledger, home->path, address);
  return copied ? copied : fail("other machines read an old copy of the ledger: {}", copied.error().message);
}

Result<void> copy_ledger_changes(const std::string& address, Database& ledger) {
  if (ledger.is_mysql() || ledger.value("SELECT total_changes()").value_or(std::nullopt) == "0") return {};
  return refresh_ledger_copy(address, ledger);
}

bool is_ledger_copy_due(const std::string& address, Millis now) {
  constexpr std::uint64_t kAlwaysCopied = 64 << 20, kBytesEachSecond = 1 << 20;
  const auto copy = file_status(address);
  return !copy || copy->size <= kAlwaysCopied || now < copy->modified ||
         static_cast<std::uint64_t>((now - copy->modified) / kSecond) >= copy->size / kBytesEachSecond;
}

}  // namespace fw
