// The launches of one evaluation. No kernel uses an atomic, and no sum's order depends on the
// batch, so a molecule's numbers are the same to the last bit wherever it is evaluated.
#pragma once

#include "cuda/frame.h"
#include "cuda/runtime.h"

namespace ccreact::cuda {

// Keeps the candidates within the cutoff, and evaluates their angular and radial factors.
void enqueue_pairs(const Frame& frame, cudaStream_t stream);

// Sums a block's messages into T, and forms the normalised invariants.
void enqueue_messages(const Frame& frame, int block, cudaStream_t stream);

// Runs a chain of dense layers, in tiles small enough to occupy the multiprocessors.
void enqueue_dense(const Frame& frame, Chain chain, int n_multiprocessors, cudaStream_t stream);

// Takes the gradient of a block's invariants back to its pairs and its projection.
void enqueue_messages_backward(const Frame& frame, int block, cudaStream_t stream);

// Sums energies and forces with the repulsion, and takes the ensemble's mean and spread.
void enqueue_verdicts(const Frame& frame, cudaStream_t stream);

}  // namespace ccreact::cuda
