#pragma once

#include "server/api.h"

namespace fw {

// All that `serve` answers: the page and the API, to those who may ask. Any thread may use it.
class Site {
 public:
  Site(OpenStore open_store, ClusterAnswers cluster, const Rules& rules, ServeOptions options);

  HttpReply answer(const HttpRequest& request);

 private:
  ServeOptions options_;
  Api api_;
  std::map<std::string, Content, std::less<>> files_;
};

}  // namespace fw
