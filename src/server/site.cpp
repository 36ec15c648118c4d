#include "server/site.h"

#include "core/base/text.h"
#include "os/process/clock.h"
#include "render/page/assets.h"
#include "render/page/html.h"
#include "render/sheet/sheet.h"
#include "store/remote/munge_request.h"

namespace fw {
namespace {

HttpReply with_header(HttpReply reply, const char* name, std::string value) {
  reply.headers.emplace_back(name, std::move(value));
  return reply;
}

HttpReply redirect(std::string place, const HttpRequest& request) {
  return with_header(reply_with(Content::of("", "text/plain"), request, 303), "Location", std::move(place));
}

}  // namespace

Site::Site(OpenStore open_store, ClusterAnswers cluster, const Rules& rules, ServeOptions options,
           std::unique_ptr<MungeSignIn> munge)
    : options_(std::move(options)),
      munge_(std::move(munge)),
      api_(std::move(open_store), std::move(cluster), rules, options_),
      files_{{"/", Content::of(served_page(), "text/html; charset=utf-8")},
             {"/app.js", Content::of(std::string(page_script()), "text/javascript; charset=utf-8")},
             {"/app.css", Content::of(std::string(page_style()), "text/css; charset=utf-8")}} {}

HttpReply Site::ask_who(const Error& why, const HttpRequest& request) const {
  return with_header(refuse(401, why.message, request), "WWW-Authenticate",
                     std::string(munge_ ? kMungeScheme : "Bearer"));
}

HttpReply Site::answer_sign_in(const HttpRequest& request) {
  const auto token = munge_ ? munge_->open_link(request, wall_time() + options_.session_lifetime)
                            : sign_in(request, options_);
  return token ? reply_with(Content::of(sheets_json({record_of("", {{"token", Verbatim(*token)}})})), request)
               : ask_who(token.error(), request);
}

HttpReply Site::answer_link(std::string_view route, const HttpRequest& request) const {
  if (!munge_)
    return refuse(404, "This server gives no links, since it was not started with --munge", request);
  const auto token = munge_->make_link(request, route, wall_time() + options_.link_lifetime);
  if (!token) return ask_who(token.error(), request);
  const Sheet link = record_of(
      "", {{"token", Verbatim(*token)}, {"lifetime_seconds", figure(to_seconds(options_.link_lifetime))}});
  return reply_with(Content::of(sheets_json({link})), request);
}

HttpReply Site::answer(const HttpRequest& request) {
  constexpr std::string_view kApi = "/api/v1/";
  if (const auto ours = check_host_and_origin(request, options_); !ours)
    return refuse(403, ours.error().message, request);
  if (!is_one_of(request.method, {"GET", "HEAD"}))
    return with_header(refuse(405, "Only GET and HEAD are answered", request), "Allow", "GET, HEAD");
  std::string_view path = std::string_view(request.target).substr(0, request.target.find('?'));
  if (!path.empty() && path == options_.base_path)
    return redirect(options_.base_path + "/" + request.target.substr(path.size()), request);
  if (!path.starts_with(options_.base_path + "/"))
    return refuse(404, fmt::format("The page is at {}/", options_.base_path), request);
  path.remove_prefix(options_.base_path.size());

  // The page holds no data, and only its script can send the token.
  if (const auto file = files_.find(path); file != files_.end()) return reply_with(file->second, request);
  if (path == "/sign-in") return answer_sign_in(request);
  if (!path.starts_with(kApi)) return refuse(404, "There is no such page", request);
  path.remove_prefix(kApi.size());
  const std::string_view route =
      std::string_view(request.target).substr(options_.base_path.size() + kApi.size());
  if (path == "link") return answer_link(route, request);
  auto viewer = munge_ ? munge_->identify(request, route, options_) : identify(request, options_);
  // A page keeps its token after the session has ended, when a proxy may still know its user.
  if (!viewer && munge_ && !options_.user_header.empty()) {
    if (auto by_proxy = identify(request, options_)) viewer = std::move(by_proxy);
  }
  return viewer ? api_.answer(path, request, *viewer) : ask_who(viewer.error(), request);
}

}  // namespace fw
