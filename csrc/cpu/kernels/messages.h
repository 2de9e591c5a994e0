// The sums over sensitivities and over neighbours, as small matrix products per atom.
//
// Both connect an atom's (count, F) matrix with its pairs' (pairs, F) rows through a (pairs, count)
// basis, which is s or Y. Forward, s spreads and Y collects; backward, Y spreads and s collects.
// An atom writes only rows that no other atom writes, so atoms can be divided among threads.
#pragma once

#include "cpu/kernels/numbers.h"
#include "cpu/kernels/product.h"

namespace ccreact::cpu::CCR_INSTRUCTION_SET {

// An array in this pass and in the primal one. A null `own` is a tangent known to be zero.
template <class Real>
struct Both {
  Rows<Real> primal, own;
};

template <class Real>
CCR_INLINE Both<Real> both(const Pass<Real>& pass, int block, Rows<Real> BlockTape<Real>::* field) {
  return {primal_of(pass).tape.blocks[block].*field, pass.tape.blocks[block].*field};
}

template <class Real>
struct Basis {
  const Pass<Real>& pass;
  Both<Real> values;
  Rows<Real> gradient;
  int count;

  static Basis radial(const Pass<Real>& pass) {
    return {pass,
            {primal_of(pass).geometry.radial, pass.geometry.radial},
            pass.tape.g_radial,
            pass.config->n_sensitivities};
  }
  static Basis angular(const Pass<Real>& pass) {
    return {pass,
            {primal_of(pass).geometry.angular, pass.geometry.angular},
            pass.tape.g_angular,
            pass.config->n_components()};
  }

  // out[(j, i)] = basis[(i, j)] matrix, for each neighbour j of the atom.
  void spread(int atom, const Both<Real>& matrix, const Rows<Real>& out) const {
    const int width = pass.config->n_features;
    const auto term = [&](const Rows<Real>& basis, const Rows<Real>& factor, Span pairs, int depth,
                          const Rows<Real>& start) {
      multiply(left(from(basis, pairs.begin)), right(factor),
               onto(out, start, pass.reverse + pairs.begin), {pairs.size(), width, depth});
    };
    term(values.primal, matrix.own, pass.pairs(atom), matrix.own.data ? count : 0, {});
    if (pass.primal) term(values.own, matrix.primal, pass.moving[atom], count, out);
  }

  // out = the sum over j of the outer product of basis[(i, j)] and rows[(i, j)].
  void collect(int atom, const Both<Real>& rows, Real* out) const {
    const int width = pass.config->n_features;
    const Rows<Real> matrix{out, width};
    const auto term = [&](const Rows<Real>& basis, const Rows<Real>& factor, Span pairs,
                          const Rows<Real>& start) {
      multiply(left_transposed(from(basis, pairs.begin)), right(from(factor, pairs.begin)),
               onto(matrix, start), {count, width, pairs.size()});
    };
    term(values.primal, rows.own, pass.pairs(atom), {});
    if (pass.primal) term(values.own, rows.primal, pass.moving[atom], matrix);
  }

  // gradient[(i, j)] += matrix rows[(i, j)]. The last block, which comes first, overwrites it.
  void add_gradient(int atom, int block, const Both<Real>& rows, const Both<Real>& matrix) const {
    alignas(kBytes) Real buffer[kMaxFeatures * kMaxSensitivities];
    const int width = pass.config->n_features;
    const Span pairs = pass.pairs(atom);
    const Rows<Real> out = from(gradient, pairs.begin);
    const auto term = [&](const Rows<Real>& first, const Rows<Real>& second, bool overwrite) {
      multiply(left(from(first, pairs.begin)), transpose(second.data, count, width, buffer),
               onto(out, overwrite ? Rows<Real>{} : out), {pairs.size(), padded(count), width});
    };
    term(rows.own, matrix.primal, block == pass.config->n_interactions - 1);
    if (pass.primal && matrix.own.data) term(rows.primal, matrix.own, false);
  }
};

// One atom's row of an array, as a matrix of F columns.
template <class Real>
CCR_INLINE Both<Real> matrix_of(const Pass<Real>& pass, const Both<Real>& array, int atom) {
  const int width = pass.config->n_features;
  return {{array.primal[atom], width}, {array.own[atom], width}};
}

// In the first block z is one-hot, so what an atom sends is a row of the weights.
template <class Real>
CCR_INLINE Both<Real> sent_by(const Pass<Real>& pass, int block, int atom) {
  if (block) return matrix_of(pass, both(pass, block, &BlockTape<Real>::sent), atom);
  const Panels<Real>& table = pass.member->blocks[0].interaction.matrix;
  const Rows<Real> matrix{const_cast<Real*>(table.data) + pass.species[atom] * table.row,
                          pass.config->n_features};
  return {matrix, pass.primal ? Rows<Real>{} : matrix};
}

template <class Real>
void send(const Pass<Real>& pass, int block, Span atoms) {
  const BlockTape<Real>& tape = pass.tape.blocks[block];
  const int width = pass.config->n_features;
  if (block) {
    multiply_weights(left(from(tape.z[0], atoms.begin)),
                     pass.member->blocks[block].interaction.matrix,
                     onto(from(tape.sent, atoms.begin)),
                     {atoms.size(), pass.config->n_sensitivities * width, width});
  }
  const Basis<Real> radial = Basis<Real>::radial(pass);
  for (int j = atoms.begin; j < atoms.end; ++j) {
    radial.spread(j, sent_by(pass, block, j), tape.messages);
  }
}

template <class Real>
void send_backward(const Pass<Real>& pass, int block, Span atoms) {
  const BlockTape<Real>& tape = pass.tape.blocks[block];
  const Both<Real> g_messages = both(pass, block, &BlockTape<Real>::g_messages);
  const Basis<Real> radial = Basis<Real>::radial(pass);
  for (int j = atoms.begin; j < atoms.end; ++j) {
    radial.add_gradient(j, block, g_messages, sent_by(pass, block, j));
    if (block || pass.energy_weights) radial.collect(j, g_messages, tape.g_sent[j]);
  }
  if (block) {
    const int width = pass.config->n_features;
    const Rows<Real> g_z = from(tape.g_z[0], atoms.begin);
    multiply_weights(left(from(tape.g_sent, atoms.begin)),
                     pass.member->blocks[block].interaction.transposed, onto(g_z, g_z),
                     {atoms.size(), width, pass.config->n_sensitivities * width});
  }
}

}  // namespace ccreact::cpu::CCR_INSTRUCTION_SET
