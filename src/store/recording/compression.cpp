#include "store/recording/compression.h"

#include <zstd.h>

#include <memory>

namespace fw {

std::string zstd_compress(std::string_view plain) {
  constexpr int kZstdLevel = 3;
  thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                     ZSTD_freeCCtx);
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  const std::size_t size =
      ZSTD_compressCCtx(context.get(), packed.data(), packed.size(), plain.data(), plain.size(), kZstdLevel);
  packed.resize(ZSTD_isError(size) ? 0 : size);
  return packed;
}

bool zstd_decompress(std::string_view packed, std::string& plain) {
  thread_local const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                     ZSTD_freeDCtx);
  return ZSTD_decompressDCtx(context.get(), plain.data(), plain.size(), packed.data(), packed.size()) ==
         plain.size();
}

}  // namespace fw
