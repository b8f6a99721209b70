#include "compiler/arena/planner.hpp"

#include <doctest/doctest.h>

#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include "compiler/arena/check.hpp"
#include "support/error.hpp"

namespace clfuse::arena {
namespace {

constexpr size_t kUnlimited = SIZE_MAX;

size_t TotalBytes(const Placement& placement) {
  return std::accumulate(placement.block_bytes.begin(), placement.block_bytes.end(), size_t{0});
}

std::vector<Lifetime> RandomBuffers(size_t count, size_t longest, size_t largest, std::mt19937& random) {
  std::vector<Lifetime> buffers;
  for (size_t i = 0; i < count; ++i) {
    const size_t begin = random() % count;
    buffers.push_back({begin, begin + 1 + random() % longest, random() % (largest + 1)});
  }
  return buffers;
}

// Cuts a rectangle of steps by bytes into pieces, so a packing without a gap exists.
void Cut(Lifetime piece, int depth, std::mt19937& random, std::vector<Lifetime>& pieces) {
  if (depth == 0 || piece.end - piece.begin < 2 || piece.bytes < 2) {
    pieces.push_back(piece);
    return;
  }
  Lifetime rest = piece;
  if (random() % 2 == 0) {
    piece.end = rest.begin = piece.begin + 1 + random() % (piece.end - piece.begin - 1);
  } else {
    piece.bytes = 1 + random() % (piece.bytes - 1);
    rest.bytes -= piece.bytes;
  }
  Cut(piece, depth - 1, random, pieces);
  Cut(rest, depth - 1, random, pieces);
}

bool AnyPairOverlaps(const std::vector<Lifetime>& buffers, const std::vector<Place>& places) {
  for (size_t i = 0; i < buffers.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (buffers[i].bytes > 0 && buffers[j].bytes > 0 && places[i].block == places[j].block &&
          buffers[i].begin < buffers[j].end && buffers[j].begin < buffers[i].end &&
          places[i].offset < places[j].offset + buffers[j].bytes &&
          places[j].offset < places[i].offset + buffers[i].bytes) {
        return true;
      }
    }
  }
  return false;
}

TEST_CASE("no buffers, or only empty ones, need no block") {
  CHECK(PlaceBuffers({}, 128, kUnlimited).block_bytes.empty());
  const std::vector<Lifetime> empty{{0, 1, 0}};
  CHECK(PlaceBuffers(empty, 128, kUnlimited).block_bytes.empty());
}

TEST_CASE("a chain reaches the peak of live aligned bytes") {
  // Placing the large buffers first would need a third level here.
  const std::vector<Lifetime> chain{{0, 2, 1000}, {1, 3, 1}, {2, 4, 100}, {3, 5, 1024}};
  const Placement placement = PlaceBuffers(chain, 128, kUnlimited);
  CHECK(placement.lower_bound_bytes == 1024 + 128);
  CHECK(TotalBytes(placement) == 1024 + 128);
}

TEST_CASE("random buffers never overlap, in one block or several, and are placed the same way twice") {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    const std::vector<Lifetime> buffers = RandomBuffers(1 + random() % 60, 8, 5000, random);
    const size_t limit = round % 4 == 0 ? 16000 : kUnlimited;
    const Placement placement = PlaceBuffers(buffers, 64, limit);
    CHECK_FALSE(AnyPairOverlaps(buffers, placement.places));
    CHECK(TotalBytes(placement) >= placement.lower_bound_bytes);
    CHECK(PlaceBuffers(buffers, 64, limit).block_bytes == placement.block_bytes);
  }
}

TEST_CASE("puzzles that have a perfect packing come within a tenth of it") {
  std::mt19937 random(2);
  for (int round = 0; round < 5; ++round) {
    std::vector<Lifetime> pieces;
    Cut({0, 1000, 100000}, 8, random, pieces);
    const Placement placement = PlaceBuffers(pieces, 1, kUnlimited);
    CHECK(placement.lower_bound_bytes == 100000);
    CHECK(TotalBytes(placement) <= 110000);
  }
}

TEST_CASE("ten thousand buffers stay close to the bound") {
  std::mt19937 random(3);
  const Placement placement = PlaceBuffers(RandomBuffers(10000, 20, 100000, random), 128, kUnlimited);
  CHECK(TotalBytes(placement) <= placement.lower_bound_bytes * 11 / 10);
}

TEST_CASE("an arena above the largest allocation is split") {
  const std::vector<Lifetime> buffers(5, {0, 1, 8 << 20});
  CHECK(PlaceBuffers(buffers, 128, 16 << 20).block_bytes == std::vector<size_t>{16 << 20, 16 << 20, 8 << 20});
}

TEST_CASE("bad requests name their cause") {
  const auto place = [](Lifetime buffer, size_t alignment) { PlaceBuffers({&buffer, 1}, alignment, 1024); };
  CHECK_THROWS_WITH_AS(place({0, 1, 1025}, 128), doctest::Contains("1025 bytes"), Unsupported);
  CHECK_THROWS_WITH_AS(place({0, 1, SIZE_MAX}, 128), doctest::Contains("largest allocation"), Unsupported);
  CHECK_THROWS_WITH_AS(place({3, 3, 1}, 128), doctest::Contains("from step 3 to 3"), Error);
  CHECK_THROWS_WITH_AS(place({0, 1, 1}, 0), doctest::Contains("alignment"), Error);
}

TEST_CASE("the checker agrees with a comparison of all pairs") {
  std::mt19937 random(4);
  int overlapping = 0;
  for (int round = 0; round < 500; ++round) {
    const std::vector<Lifetime> buffers = RandomBuffers(6, 3, 8, random);
    Placement placement{{}, {32, 32}};
    for (size_t i = 0; i < buffers.size(); ++i) placement.places.push_back({random() % 2, random() % 16});
    if (AnyPairOverlaps(buffers, placement.places)) {
      ++overlapping;
      CHECK_THROWS_WITH(CheckPlacement(buffers, placement, 1, 32), doctest::Contains("overlap"));
    } else {
      CHECK_NOTHROW(CheckPlacement(buffers, placement, 1, 32));
    }
  }
  CHECK(overlapping > 100);
  CHECK(overlapping < 400);
}

TEST_CASE("the checker refuses a misaligned or protruding buffer, and an oversized block") {
  const auto check = [](Place place, size_t block_bytes) {
    CheckPlacement(std::vector<Lifetime>{{0, 1, 100}}, {{place}, {block_bytes}}, 64, 256);
  };
  CHECK_NOTHROW(check({0, 128}, 228));
  CHECK_THROWS_WITH(check({0, 32}, 256), doctest::Contains("multiple"));
  CHECK_THROWS_WITH(check({0, 128}, 227), doctest::Contains("outside"));
  CHECK_THROWS_WITH(check({1, 0}, 256), doctest::Contains("outside"));
  CHECK_THROWS_WITH(check({0, 0}, 257), doctest::Contains("above"));
}

}  // namespace
}  // namespace clfuse::arena
