#include "os/net/signer.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <sys/random.h>

#include <iterator>
#include <new>

namespace fw {

Result<Signer> Signer::with_new_key() {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  Signer signer;
  if (::getrandom(signer.key_.data(), signer.key_.size(), 0) != std::ssize(signer.key_))
    return fail("this machine gives no random bytes for a key");
  return signer;
}

std::string Signer::sign(std::string_view text) const {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (!HMAC(EVP_sha256(), key_.data(), static_cast<int>(key_.size()),
            reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(), nullptr))
    throw std::bad_alloc();  // Anyone could forge a digest of zeros.
  std::string signed_text = std::string(text) + ".";
  for (const unsigned char byte : digest) signed_text += fmt::format("{:02x}", byte);
  return signed_text;
}

std::optional<std::string_view> Signer::verify(std::string_view signed_text) const {
  const std::string_view text = signed_text.substr(0, signed_text.rfind('.'));
  const std::string expected = sign(text);
  return expected.size() == signed_text.size() &&
                 CRYPTO_memcmp(expected.data(), signed_text.data(), expected.size()) == 0
             ? std::optional(text)
             : std::nullopt;
}

}  // namespace fw
