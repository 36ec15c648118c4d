#include "formats/text/gunzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

namespace fw {

Gunzip::Gunzip() : stream_(std::make_unique<z_stream>()) {
  constexpr int kGzipOnly = 16 + MAX_WBITS;
  inflateInit2(stream_.get(), kGzipOnly);
}

Gunzip::~Gunzip() { inflateEnd(stream_.get()); }

Result<void> Gunzip::feed(std::string_view bytes, const std::function<Result<void>(std::string_view)>& take) {
  stream_->next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream_->avail_in = static_cast<uInt>(bytes.size());
  std::array<char, 65536> out;
  for (bool more_output = false; stream_->avail_in > 0 || more_output;) {
    if (between_members_ && *stream_->next_in == 0) {  // Padding, which gzip itself accepts.
      ++stream_->next_in;
      --stream_->avail_in;
      continue;
    }
    stream_->next_out = reinterpret_cast<Bytef*>(out.data());
    stream_->avail_out = out.size();
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      return fail("the gzip data is damaged ({})", stream_->msg ? stream_->msg : "no detail");
    }
    if (auto taken = take({out.data(), out.size() - stream_->avail_out}); !taken) return taken;
    between_members_ = status == Z_STREAM_END;
    more_output = !between_members_ && stream_->avail_out == 0;
    if (between_members_) inflateReset(stream_.get());
  }
  return {};
}

}  // namespace fw
