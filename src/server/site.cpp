#include "server/site.h"

#include "core/base/text.h"
#include "render/page/assets.h"
#include "render/page/html.h"
#include "render/sheet/sheet.h"

namespace fw {
namespace {

HttpReply with_header(HttpReply reply, const char* name, std::string value) {
  reply.headers.emplace_back(name, std::move(value));
  return reply;
}

HttpReply redirect(std::string place, const HttpRequest& request) {
  return with_header(reply_with(Content::of("", "text/plain"), request, 303), "Location", std::move(place));
}

HttpReply ask_who(const Error& why, const HttpRequest& request) {
  return with_header(refuse(401, why.message, request), "WWW-Authenticate", "Bearer");
}

}  // namespace

Site::Site(OpenStore open_store, ClusterAnswers cluster, const Rules& rules, ServeOptions options)
    : options_(std::move(options)),
      api_(std::move(open_store), std::move(cluster), rules, options_),
      files_{{"/", Content::of(served_page(), "text/html; charset=utf-8")},
             {"/app.js", Content::of(std::string(page_script()), "text/javascript; charset=utf-8")},
             {"/app.css", Content::of(std::string(page_style()), "text/css; charset=utf-8")}} {}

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
  if (path == "/sign-in") {
    const auto token = sign_in(request, options_);
    return token
               ? reply_with(Content::of(sheets_json({record_of("", {{"token", Verbatim(*token)}})})), request)
               : ask_who(token.error(), request);
  }
  const auto viewer = identify(request, options_);
  if (!viewer) return ask_who(viewer.error(), request);
  return path.starts_with(kApi) ? api_.answer(path.substr(kApi.size()), request, *viewer)
                                : refuse(404, "There is no such page", request);
}

}  // namespace fw
