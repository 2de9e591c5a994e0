// The one matrix product, tiled over registers. Each element is summed in order of depth, so a
// row's result does not depend on which other rows are computed with it.
#pragma once

#include "cpu/kernels/lanes.h"

namespace ccreact::cpu::CCR_INSTRUCTION_SET {

// The left-hand side. Element (m, k) is at m * row + k * step.
template <class Real>
struct Strided {
  const Real* data;
  ptrdiff_t row, step;
};

// Row m of the result is start[m] plus the product. With `scatter`, its place in both `rows` and
// `start` is scatter[m] instead. A null start is zero, and one of stride 0 is a bias.
template <class Real>
struct Target {
  Rows<Real> rows;
  Rows<const Real> start;
  const int32_t* scatter;
};

struct Shape {
  int rows, columns, depth;
};

template <class Real>
CCR_INLINE Rows<Real> from(const Rows<Real>& rows, int first) {
  return {rows[first], rows.stride};
}
template <class Real>
CCR_INLINE Strided<Real> left(const Rows<Real>& rows) {
  return {rows.data, rows.stride, 1};
}
template <class Real>
CCR_INLINE Strided<Real> left_transposed(const Rows<Real>& rows) {
  return {rows.data, 1, rows.stride};
}
template <class Real>
CCR_INLINE Panels<Real> right(const Rows<Real>& rows) {
  return {rows.data, rows.stride, kPanel};
}
template <class Real>
CCR_INLINE Target<Real> onto(const Rows<Real>& rows, const Rows<Real>& start = {},
                             const int32_t* scatter = nullptr) {
  return {rows, {start.data, start.stride}, scatter};
}

constexpr int kTileRows = 6, kTileVectors = kRegisters / 8;

// Memory to bring into the cache during a product, `step` bytes for each step in depth of a tile.
struct Lookahead {
  uintptr_t address, step;
};

template <int Height, int Vectors, bool Fetch, class Real>
CCR_INLINE void multiply_tile(const Strided<Real>& a, const Panels<Real>& b, int depth, int column,
                              Real* const* out, const Real* const* start, Lookahead& ahead) {
  constexpr int kStep = kLanes<Real>;
  Lanes<Real> sums[Height][Vectors];
  CCR_UNROLL
  for (int m = 0; m < Height; ++m) {
    CCR_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      sums[m][v] = start ? load(start[m] + column + v * kStep) : Lanes<Real>{};
    }
  }
  const Real* factors = a.data;
  const Real* line = b.data + column / kPanel * b.panel + column % kPanel;
  for (int k = depth; k > 0; --k, factors += a.step, line += b.row) {
    if (Fetch) __builtin_prefetch(reinterpret_cast<void*>(ahead.address += ahead.step), 0, 2);
    Lanes<Real> terms[Vectors];
    CCR_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      terms[v] = load(line + v * kStep / kPanel * b.panel + v * kStep % kPanel);
    }
    CCR_UNROLL
    for (int m = 0; m < Height; ++m) {
      const Lanes<Real> factor = broadcast(factors[m * a.row]);
      CCR_UNROLL
      for (int v = 0; v < Vectors; ++v)
        sums[m][v] = multiply_add<Real>(factor, terms[v], sums[m][v]);
    }
  }
  CCR_UNROLL
  for (int m = 0; m < Height; ++m) {
    CCR_UNROLL
    for (int v = 0; v < Vectors; ++v) store(out[m] + column + v * kStep, sums[m][v]);
  }
}

template <int Height, bool Fetch, class Real>
void multiply_strip(const Strided<Real>& whole, const Panels<Real>& right, const Target<Real>& c,
                    int first, Span columns, int depth, Lookahead& lookahead) {
  constexpr int kWidth = kTileVectors * kLanes<Real>;
  const Strided<Real> a{whole.data + first * whole.row, whole.row, whole.step};
  const Panels<Real> b = right;
  Real* out[Height];
  const Real* starts[Height];
  CCR_UNROLL
  for (int m = 0; m < Height; ++m) {
    const int row = c.scatter ? c.scatter[first + m] : first + m;
    out[m] = c.rows[row], starts[m] = c.start[row];
  }
  const Real* const* start = c.start.data ? starts : nullptr;
  Lookahead ahead = lookahead;
  int column = columns.begin;
  for (; column + kWidth <= columns.end; column += kWidth) {
    multiply_tile<Height, kTileVectors, Fetch>(a, b, depth, column, out, start, ahead);
  }
  if constexpr (kWidth > kPanel) {
    for (; column < columns.end; column += kPanel) {
      multiply_tile<Height, kPanel / kLanes<Real>, false>(a, b, depth, column, out, start, ahead);
    }
  }
  lookahead.address = ahead.address;
}

// The rows are cut into strips of nearly equal height, as a low strip leaves the core idle.
template <bool Fetch, class Real>
CCR_INLINE void multiply_columns(const Strided<Real>& a, const Panels<Real>& b,
                                 const Target<Real>& c, Shape shape, Span columns,
                                 Lookahead ahead) {
  static constexpr decltype(&multiply_strip<1, Fetch, Real>) kStrips[kTileRows] = {
      multiply_strip<1, Fetch>, multiply_strip<2, Fetch>, multiply_strip<3, Fetch>,
      multiply_strip<4, Fetch>, multiply_strip<5, Fetch>, multiply_strip<6, Fetch>};
  for (int first = 0; first < shape.rows;) {
    const int rest = shape.rows - first;
    const int height = rest <= 6 ? rest : rest <= 12 ? (rest + 1) / 2 : rest <= 15 ? 5 : 6;
    kStrips[height - 1](a, b, c, first, columns, shape.depth, ahead);
    first += height;
  }
}

template <class Real>
__attribute__((noinline)) void multiply(const Strided<Real>& a, const Panels<Real>& b,
                                        const Target<Real>& c, Shape shape) {
  multiply_columns<false>(a, b, c, shape, {0, shape.columns}, {});
}

// For packed weights, which lie in memory in their order of use and do not all fit in the cache.
// While the strips work through one group of columns, they fetch as many bytes of what follows it.
template <class Real>
__attribute__((noinline)) void multiply_weights(const Strided<Real>& a, const Panels<Real>& b,
                                                const Target<Real>& c, Shape shape) {
  constexpr int kWidth = kTileVectors * kLanes<Real>,
                kNarrowest = kWidth > kPanel ? kWidth : kPanel;
  const int group = shape.depth > kMaxFeatures ? kNarrowest : 64;
  const int strips = (shape.rows + kTileRows - 1) / kTileRows;
  const uintptr_t step = (kWidth * sizeof(Real) + strips - 1) / strips;
  for (int begin = 0; begin < shape.columns; begin += group) {
    const int end = begin + group < shape.columns ? begin + group : shape.columns;
    const Lookahead ahead{reinterpret_cast<uintptr_t>(b.data + end / kPanel * b.panel), step};
    multiply_columns<true>(a, b, c, shape, {begin, end}, ahead);
  }
}

// Writes the transpose of a (count, width) matrix as (width, padded(count)), filled with zeros.
template <class Real>
__attribute__((noinline)) Panels<Real> transpose(const Real* matrix, int count, int width,
                                                 Real* out) {
  constexpr int kStep = kLanes<Real>;
  const int stride = padded(count);
  for (int row = 0; row < stride; row += kStep) {
    for (int column = 0; column < width; column += kStep) {
      Lanes<Real> square[kStep];
      CCR_UNROLL
      for (int n = 0; n < kStep; ++n) {
        square[n] = row + n < count ? load(matrix + (row + n) * width + column) : Lanes<Real>{};
      }
      transpose_square<Real>(square);
      CCR_UNROLL
      for (int n = 0; n < kStep; ++n) store(out + (column + n) * stride + row, square[n]);
    }
  }
  return {out, stride, kPanel};
}

}  // namespace ccreact::cpu::CCR_INSTRUCTION_SET
