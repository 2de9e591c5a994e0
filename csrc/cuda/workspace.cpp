#include "cuda/workspace.h"

#include <algorithm>

#include "cuda/kernels.h"

namespace ccreact::cuda {
namespace {

constexpr size_t kRememberedShapes = 64;

}  // namespace

Workspace::Workspace(const Frame& ensemble, int n_multiprocessors)
    : frame_(ensemble), n_multiprocessors_(n_multiprocessors) {}

Workspace::~Workspace() { Release<cudaStreamSynchronize>()(stream_.get()); }

void Workspace::start(const Group& group) {
  reserve(group.n_atoms(), group.n_slots());
  std::copy(group.sites.begin(), group.sites.end(), host_sites_.data());
  std::copy(group.candidates.begin(), group.candidates.end(), host_candidates_.data());

  if (replays_.size() > kRememberedShapes) replays_.clear();
  const auto [entry, first_time] = replays_.try_emplace({frame_.n_atoms, frame_.n_slots});
  if (first_time) return enqueue();
  if (!entry->second) entry->second = record(stream_.get(), [&] { enqueue(); });
  require(cudaGraphLaunch(entry->second.get(), stream_.get()), "replay a graph");
}

void Workspace::reserve(int n_atoms, int n_slots) {
  const auto fit = [&](auto& array, size_t size) {
    if (array.reserve(size)) replays_.clear();  // they hold the old address
    return array.data();
  };
  const Layout& layout = frame_.layout;
  const size_t rows = size_t(n_atoms) * layout.n_members, slots = n_slots;
  frame_.n_atoms = n_atoms, frame_.n_slots = n_slots;
  frame_.records = fit(records_, rows * layout.record_size);
  frame_.sites = fit(sites_, n_atoms + 1), fit(host_sites_, n_atoms + 1);
  frame_.candidates = fit(candidates_, slots), fit(host_candidates_, slots);
  frame_.verdicts = fit(verdicts_, n_atoms), fit(host_verdicts_, n_atoms);
  frame_.energies = fit(energies_, rows), fit(host_energies_, rows);
  frame_.n_pairs = fit(n_pairs_, n_atoms);
  frame_.links = fit(links_, slots);
  frame_.reverse = fit(reverse_, slots);
  frame_.bearings = fit(bearings_, slots);
  frame_.bands = fit(bands_, slots * layout.n_bands);
  frame_.pulls = fit(pulls_, 4 * slots * layout.n_members * layout.n_slabs);
}

void Workspace::enqueue() const {
  const Layout& layout = frame_.layout;
  const cudaStream_t stream = stream_.get();
  const size_t n_atoms = frame_.n_atoms;
  enqueue_copy(sites_.data(), host_sites_.data(), n_atoms + 1, stream);
  enqueue_copy(candidates_.data(), host_candidates_.data(), frame_.n_slots, stream);
  enqueue_pairs(frame_, stream);
  for (int block = 0; block < layout.config.n_interactions; ++block) {
    enqueue_messages(frame_, block, stream);
    enqueue_dense(frame_, layout.stages[block].forward, n_multiprocessors_, stream);
  }
  for (int block = layout.config.n_interactions - 1; block >= 0; --block) {
    enqueue_dense(frame_, layout.stages[block].backward, n_multiprocessors_, stream);
    enqueue_messages_backward(frame_, block, stream);
  }
  enqueue_verdicts(frame_, stream);
  enqueue_copy(host_verdicts_.data(), verdicts_.data(), n_atoms, stream);
  enqueue_copy(host_energies_.data(), energies_.data(), n_atoms * layout.n_members, stream);
}

}  // namespace ccreact::cuda
