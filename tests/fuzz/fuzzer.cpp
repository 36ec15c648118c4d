// libFuzzer's entry. FUZZ_TARGET names one of targets.h.
#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const wanted = std::getenv("FUZZ_TARGET");
  for (const fw::test::FuzzTarget& target : fw::test::fuzz_targets()) {
    if (!wanted || target.name != wanted) continue;
    target.run({reinterpret_cast<const char*>(data), size});
    return 0;
  }
  std::abort();
}
