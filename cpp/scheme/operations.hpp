// How the guard speaks of each operation.
#pragma once

namespace cyclotome {

struct Operation {
  const char* name;
  const char* options;  // that make room for it
};

constexpr const char* kRoomForSums = "spare_bits, or additions if products follow";
constexpr Operation kSum{"sum", kRoomForSums};
constexpr Operation kDifference{"difference", kRoomForSums};
constexpr Operation kScalarProduct{"scalar product", kRoomForSums};
constexpr Operation kRotation{"rotation", kRoomForSums};
constexpr Operation kRelinearization{"relinearization", "spare_bits"};
constexpr Operation kDrop{"modulus switch", "spare_bits, or keep the prime"};
constexpr Operation kProduct{"product", "depth, or additions if long sums came before"};
constexpr Operation kPlainProduct{"plaintext product", kProduct.options};
constexpr Operation kLinearMap{"linear map", "depth, or additions for its terms"};
constexpr Operation kRefresh{"bootstrap", "depth, or bootstrap sooner"};

}  // namespace cyclotome
