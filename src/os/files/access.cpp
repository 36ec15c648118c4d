#include "os/files/access.h"

#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <filesystem>

#include "core/base/text.h"
#include "os/files/files.h"
#include "os/process/service_account.h"

namespace fw {
namespace {

constexpr const char* kAclName = "system.posix_acl_access";

// As the kernel takes it.
struct Acl {
  posix_acl_xattr_header header;
  posix_acl_xattr_entry owner, user, group, mask, others;
};

bool is_trusted_owner(const struct stat& status) {
  return status.st_uid == 0 || status.st_uid == file_user();
}
bool others_can_write(const struct stat& status) { return (status.st_mode & (S_IWGRP | S_IWOTH)) != 0; }

Result<struct stat> make_and_look_at(const std::string& path, std::optional<mode_t> mode) {
  // Whatever the umask.
  if (mode && ::mkdir(path.c_str(), S_IRWXU) == 0) ::chmod(path.c_str(), *mode);
  const int why_not_made = errno;
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0) return status;
  if (mode) errno = why_not_made;
  return system_error(mode ? "create" : "open", path);
}

// `way` is checked, and has no links.
Result<void> walk(std::string& way, std::string_view rest, std::optional<mode_t> mode, int links) {
  constexpr int kLinksOfALoop = 16;
  constexpr mode_t kPassable = 0755;
  const auto names = split(rest, '/');
  for (const std::string_view& name : names) {
    if (name == "..") way.resize(way.empty() ? 0 : way.rfind('/'));
    if (is_one_of(name, {"", ".", ".."})) continue;
    const std::string next = fmt::format("{}/{}", way, name);
    const auto found = make_and_look_at(next, mode && &name != &names.back() ? kPassable : mode);
    if (!found) return found.error();
    const struct stat& status = *found;
    if (!is_trusted_owner(status))
      return fail("{} belongs to the user {}, who could replace what is in it", printable(next),
                  status.st_uid);
    if (S_ISLNK(status.st_mode)) {
      const std::string target = link_target(next);
      if (target.starts_with('/')) way.clear();
      if (links == kLinksOfALoop) return fail("{} leads through too many links", printable(next));
      if (auto walked = walk(way, target, std::nullopt, links + 1); !walked) return walked;
      continue;
    }
    if (!S_ISDIR(status.st_mode)) return fail("{} is no folder", printable(next));
    if (others_can_write(status) && (status.st_mode & S_ISVTX) == 0)
      return fail("others can write to {}", printable(next));
    way = next;
  }
  return {};
}

Result<std::string> trusted_folder(const std::string& path, std::optional<mode_t> mode) {
  std::error_code no_working_folder;
  std::string whole = std::filesystem::absolute(path, no_working_folder), way;
  while (whole.ends_with('/')) whole.pop_back();
  if (auto walked = walk(way, whole, mode, 0); !walked) return walked.error();
  // A folder like /tmp will do on the way, and not at its end.
  struct stat status{};
  if (way.empty() || ::lstat(way.c_str(), &status) != 0 || others_can_write(status))
    return fail("others can write to {}", printable(path));
  return way;
}

}  // namespace

Result<std::string> make_trusted_folder(const std::string& path, mode_t mode) {
  return trusted_folder(path, mode);
}
Result<std::string> check_trusted_folder(const std::string& path) {
  return trusted_folder(path, std::nullopt);
}

Result<std::string> read_trusted_file(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return system_error("read", path);
  if (!S_ISREG(status.st_mode) || !is_trusted_owner(status) || others_can_write(status))
    return fail("{} could be another user's", printable(path));
  return read_file(path);
}

bool let_user_read(int file, uid_t user) {
  constexpr auto kNobody = static_cast<std::uint32_t>(ACL_UNDEFINED_ID);
  struct stat status{};
  const std::uint16_t read =
      ::fstat(file, &status) == 0 && S_ISDIR(status.st_mode) ? ACL_READ | ACL_EXECUTE : ACL_READ;
  const Acl acl{
      {POSIX_ACL_XATTR_VERSION}, {ACL_USER_OBJ, static_cast<std::uint16_t>(read | ACL_WRITE), kNobody},
      {ACL_USER, read, user},    {ACL_GROUP_OBJ, 0, kNobody},
      {ACL_MASK, read, kNobody}, {ACL_OTHER, 0, kNobody}};
  return ::fsetxattr(file, kAclName, &acl, sizeof acl, 0) == 0;
}

bool let_user_read(const std::string& folder, uid_t user) {
  const Fd opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return opened && let_user_read(opened.get(), user);
}

std::optional<uid_t> reader_of(const std::string& path) {
  Acl acl{};
  const bool has_one = ::lgetxattr(path.c_str(), kAclName, &acl, sizeof acl) == sizeof acl &&
                       acl.user.e_tag == ACL_USER && (acl.mask.e_perm & ACL_READ) != 0;
  return has_one ? std::optional(acl.user.e_id) : std::nullopt;
}

Result<Fd> lock_file(const std::string& path) {
  Fd file(::open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) return system_error("open", path);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) return fail("another process holds {}", printable(path));
  return file;
}

}  // namespace fw
