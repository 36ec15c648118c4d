#pragma once

#include <string_view>

namespace fw::test {

// A mail server and a gRPC server, both on this machine, answer with these bytes.
void conversations(std::string_view bytes);

}  // namespace fw::test
