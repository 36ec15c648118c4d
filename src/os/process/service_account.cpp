#include "os/process/service_account.h"

#include <sys/fsuid.h>
#include <unistd.h>

#include "core/base/text.h"
#include "os/process/user_process.h"

namespace fw {
namespace {

class FileIds {
 public:
  FileIds(uid_t user, gid_t group) : group_before_(::setfsgid(group)), user_before_(::setfsuid(user)) {}
  FileIds(const FileIds&) = delete;
  FileIds& operator=(const FileIds&) = delete;
  ~FileIds() {
    ::setfsuid(user_before_);
    ::setfsgid(group_before_);
  }

 private:
  gid_t group_before_;
  uid_t user_before_;
};

}  // namespace

// An id that nobody has changes nothing.
uid_t file_user() { return static_cast<uid_t>(::setfsuid(static_cast<uid_t>(-1))); }

Result<void> with_files_of(const std::string& user, const std::function<Result<void>()>& work) {
  if (user.empty() || ::geteuid() != 0) return work();
  const auto account = find_account(user);
  if (!account) return fail("service.user: {}", account.error().message);
  const FileIds ids(account->uid, account->gid);
  return file_user() == account->uid
             ? work()
             : fail("cannot write as {}: that takes CAP_SETUID and CAP_SETGID", printable(user));
}

void with_own_files(const std::function<void()>& work) {
  if (file_user() == ::geteuid()) return work();
  const FileIds ids(::geteuid(), ::getegid());
  work();
}

}  // namespace fw
