// The keys and ciphertexts of BFV and BGV as records.
#pragma once

#include "exact/modulus_raiser.hpp"
#include "io/record.hpp"

namespace cyclotome::exact {

// A trivial ciphertext (c1 = 0) shows its plaintext, so an encryption of zero is added first.
void write_ciphertext(const Context& context, const Ciphertext& given, const Sink& sink);
Ciphertext read_ciphertext(const Context& context, const Source& source);

// The public key, and then each evaluation key. With `defer`, an automorphism's key is read when it
// is first used.
void write_context(const Context& context, const Sink& sink);
Context read_context(const Parameters& parameters, const Fingerprint& fingerprint,
                     const rlwe::Exponents& automorphisms, const Source& source,
                     const Deferral& defer = {});

// The key to the sparse secret, and then the key back.
void write_sparse_keys(const ModulusRaiser& raiser, const Sink& sink);
ModulusRaiser read_sparse_keys(const Context& context, const Source& source);

void write_secret_key(const SecretKey& key, const Sink& sink);
// The secret must be that of the context's public key.
SecretKey read_secret_key(const Context& context, const Source& source);

}  // namespace cyclotome::exact
