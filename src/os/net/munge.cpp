#include "os/net/munge.h"

#include <cstddef>
#include <cstdlib>
#include <memory>

#include "core/base/text.h"
#include "os/process/library.h"

namespace fw {
namespace {

// As munge.h has them. Every function returns 0 for success.
struct MungeApi {
  static constexpr int kSocketOption = 8, kUidRestrictionOption = 9;

  void* (*ctx_create)();
  void (*ctx_destroy)(void* context);
  int (*ctx_set)(void* context, int option, ...);
  const char* (*ctx_strerror)(void* context);
  int (*encode)(char** credential, void* context, const void* payload, int size);
  int (*decode)(const char* credential, void* context, void** payload, int* size, uid_t* uid, gid_t* gid);
};

Result<MungeApi> load_munge() {
  const auto library = Library::open("libmunge.so.2");
  if (!library) return fail("MUNGE is not installed here: {}", library.error().message);
  MungeApi api{};
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(library->symbol(name));
    return function != nullptr;
  };
  const bool is_whole = find(api.ctx_create, "munge_ctx_create") &&
                        find(api.ctx_destroy, "munge_ctx_destroy") && find(api.ctx_set, "munge_ctx_set") &&
                        find(api.ctx_strerror, "munge_ctx_strerror") && find(api.encode, "munge_encode") &&
                        find(api.decode, "munge_decode");
  return is_whole ? Result(api) : fail("libmunge.so.2 lacks some of MUNGE's functions");
}

// A context serves one call, since decoding changes it and threads may not share it.
template <class Call>
Result<void> call_munge(const std::string& socket, const Call& call) {
  static const Result<MungeApi> api = load_munge();
  if (!api) return api.error();
  const std::unique_ptr<void, void (*)(void*)> context(api->ctx_create(), api->ctx_destroy);
  if (!context) return fail("MUNGE is out of memory");
  if ((socket.empty() || api->ctx_set(context.get(), MungeApi::kSocketOption, socket.c_str()) == 0) &&
      call(*api, context.get()) == 0)
    return {};
  const char* why = api->ctx_strerror(context.get());
  return fail("MUNGE: {}", printable(why ? why : "an unknown error"));
}

using MungeMemory = std::unique_ptr<void, void (*)(void*)>;

}  // namespace

Result<std::string> munge_encode(std::string_view payload, std::optional<uid_t> reader,
                                 const std::string& socket) {
  char* credential = nullptr;
  const auto made = call_munge(socket, [&](const MungeApi& api, void* context) {
    const int status = reader ? api.ctx_set(context, MungeApi::kUidRestrictionOption, *reader) : 0;
    return status != 0 ? status
                       : api.encode(&credential, context, payload.data(), static_cast<int>(payload.size()));
  });
  const MungeMemory owned(credential, std::free);
  return made ? Result(std::string(credential)) : made.error();
}

Result<MungeCredential> munge_decode(const std::string& credential, const std::string& socket) {
  void* payload = nullptr;
  int size = 0;
  uid_t uid = 0;
  const auto decoded = call_munge(socket, [&](const MungeApi& api, void* context) {
    return api.decode(credential.c_str(), context, &payload, &size, &uid, nullptr);
  });
  const MungeMemory owned(payload, std::free);  // An expired or replayed credential gives one too.
  if (!decoded) return decoded.error();
  return MungeCredential{
      uid, payload ? std::string(static_cast<const char*>(payload), static_cast<std::size_t>(size)) : ""};
}

}  // namespace fw
