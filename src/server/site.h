#pragma once

#include <memory>

#include "server/api.h"
#include "server/munge_sign_in.h"

namespace fw {

// All that `serve` answers: the page and the API, to those who may ask. Any thread may use it.
class Site {
 public:
  // `munge` is null where users are not known by it.
  Site(OpenStore open_store, ClusterAnswers cluster, const Rules& rules, ServeOptions options,
       std::unique_ptr<MungeSignIn> munge);

  HttpReply answer(const HttpRequest& request);

 private:
  HttpReply ask_who(const Error& why, const HttpRequest& request) const;
  HttpReply answer_sign_in(const HttpRequest& request);
  HttpReply answer_link(std::string_view route, const HttpRequest& request) const;

  ServeOptions options_;
  std::unique_ptr<MungeSignIn> munge_;
  Api api_;
  std::map<std::string, Content, std::less<>> files_;
};

}  // namespace fw
