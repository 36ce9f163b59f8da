// The keys and ciphertexts of CKKS as records. The functions are as in exact_records.hpp.
#pragma once

#include "ckks/modulus_raiser.hpp"
#include "io/record.hpp"

namespace cyclotome::ckks {

void write_ciphertext(const Context& context, const Ciphertext& given, const Sink& sink);
Ciphertext read_ciphertext(const Context& context, const Source& source);

void write_context(const Context& context, const Sink& sink);
Context read_context(const Parameters& parameters, const rlwe::Fingerprint& fingerprint,
                     const rlwe::Exponents& automorphisms, const Source& source,
                     const Deferral& defer = {});

void write_sparse_keys(const ModulusRaiser& raiser, const Sink& sink);
ModulusRaiser read_sparse_keys(const Context& context, const Source& source);

void write_secret_key(const SecretKey& key, const Sink& sink);
SecretKey read_secret_key(const Context& context, const Source& source);

}  // namespace cyclotome::ckks
