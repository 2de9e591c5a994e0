#include "cuda/engine.h"

#include <algorithm>
#include <string>
#include <utility>

#include "cuda/plan.h"

namespace ccreact::cuda {
namespace {

// Device memory for one group, unless the card has less: 7,000 atoms of the shipped ensemble.
constexpr size_t kGroupBytes = size_t(1) << 30;

int attribute(cudaDeviceAttr which, int device) {
  int value;
  require(cudaDeviceGetAttribute(&value, which, device), "describe the device");
  return value;
}

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

template <class T>
const T* upload(DeviceArray<T>& array, const std::vector<T>& values) {
  const Stream stream = create_stream();
  array.reserve(values.size());
  enqueue_copy(array.data(), values.data(), values.size(), stream.get());
  wait_for(stream.get());
  return array.data();
}

}  // namespace

void require_device(int device) {
  int driver, count = 0;
  require(cudaDriverGetVersion(&driver), "find the driver's version");
  const cudaError_t status = cudaGetDeviceCount(&count);
  const std::string remedy =
      "install an NVIDIA driver for CUDA " + version_text(CUDART_VERSION) + " or later";
  if (driver == 0)
    throw DeviceFailure("no NVIDIA driver (libcuda.so.1) was found; " + remedy +
                        ", or use the device 'cpu'");
  if (status == cudaErrorInsufficientDriver) {
    throw DeviceFailure("the NVIDIA driver runs CUDA up to " + version_text(driver) + "; " +
                        remedy + ", or reinstall pyccreact with an older nvcc");
  }
  if (status != cudaErrorNoDevice) require(status, "start");
  if (device >= count) {
    throw DeviceFailure("there is no GPU number " + std::to_string(device) + ": the driver shows " +
                        std::to_string(count) + "; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  const int capability = 10 * attribute(cudaDevAttrComputeCapabilityMajor, device) +
                         attribute(cudaDevAttrComputeCapabilityMinor, device);
  if (capability < 75)
    throw DeviceFailure("this GPU's compute capability is below 7.5; use the device 'cpu'");
}

Engine::Engine(const Config& config, const EnsembleView<float>& members,
               const std::array<double, kSpecies>& atomic_energies, int device)
    : device_(device), atomic_energies_(atomic_energies) {
  require_device(device);
  const DeviceScope scope(device);
  n_multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount, device);
  const Plan plan = make_plan(config, members);
  ensemble_.layout = plan.layout;
  ensemble_.parameters = upload(parameters_, plan.parameters);
  ensemble_.steps = upload(steps_, plan.steps);
  measure_lone_atoms();
}

// Through the kernels themselves, so that a lone atom's network energy cancels to the last bit.
void Engine::measure_lone_atoms() {
  const int32_t numbers[kSpecies] = {1, 6, 7, 8};
  const double positions[3 * kSpecies] = {};
  const int64_t offsets[kSpecies + 1] = {0, 1, 2, 3, 4};
  Flight flight;
  start(flight, {numbers, positions, offsets, kSpecies}, SIZE_MAX);
  flight.workspace->wait();
  const double* energies = flight.workspace->energies();
  lone_energies_.assign(energies, energies + kSpecies * n_members());
}

void Engine::start(Flight& flight, const Batch& batch, size_t budget) {
  flight.group.fill(batch, ensemble_.layout, budget);
  if (!flight.workspace)
    flight.workspace = std::make_unique<Workspace>(ensemble_, n_multiprocessors_);
  flight.workspace->start(flight.group);
  flight.under_way = true;
}

void Engine::evaluate(const Batch& batch, const Results& results) {
  const std::lock_guard<std::mutex> lock(turn_);
  const DeviceScope scope(device_);
  try {
    evaluate_groups(batch, results);
  } catch (...) {
    release_workspaces();
    throw;
  }
}

void Engine::evaluate_groups(const Batch& batch, const Results& results) {
  const auto collect_all = [&] {
    for (Flight& flight : flights_) collect(flight, batch, results);
  };
  size_t budget = kGroupBytes;
  for (int64_t next = 0, turn = 0; next < batch.n_molecules;) {
    Flight& flight = flights_[turn % 2];
    collect(flight, batch, results);
    const bool had_the_card = !flights_[0].workspace && !flights_[1].workspace;
    try {
      start(flight, batch.slice(next, batch.n_molecules), budget);
      next += flight.group.molecules.n_molecules, ++turn;
    } catch (const OutOfMemory&) {
      const size_t bytes = flight.group.bytes(ensemble_.layout);
      const bool alone = flight.group.molecules.n_molecules == 1;
      if (alone && had_the_card) {
        throw DeviceFailure(
            "structure " + std::to_string(next) + " needs " + std::to_string(1 + bytes / 1000000) +
            " MB of GPU memory, which is more than is free; use fewer members or the device 'cpu'");
      }
      if (!alone) budget = std::min(budget, bytes) / 2;
      collect_all();
      release_workspaces();
    }
  }
  collect_all();
}

void Engine::collect(Flight& flight, const Batch& batch, const Results& results) const {
  if (!std::exchange(flight.under_way, false)) return;
  flight.workspace->wait();
  const Batch& molecules = flight.group.molecules;
  const int64_t origin = molecules.offsets[0];
  for (int i = 0; i < flight.group.n_atoms(); ++i) {
    const Verdict& verdict = flight.workspace->verdicts()[i];
    std::copy_n(verdict.force, 3, results.forces + 3 * (origin + i));
    std::copy_n(verdict.spread, 3, results.spreads + 3 * (origin + i));
    results.clearances[origin + i] = verdict.clearance;
  }
  double* sums = results.member_energies + (molecules.offsets - batch.offsets) * n_members();
  for (int64_t b = 0; b < molecules.n_molecules; ++b, sums += n_members()) {
    sum_energies(flight, int(molecules.offsets[b] - origin), int(molecules.offsets[b + 1] - origin),
                 sums);
  }
}

void Engine::sum_energies(const Flight& flight, int begin, int end, double* sums) const {
  const int n = n_members();
  std::fill_n(sums, n, 0.0);
  double reference = 0;
  for (int i = begin; i < end; ++i) {
    const int species = flight.group.sites[i].species;
    const double* energies = flight.workspace->energies() + size_t(i) * n;
    for (int m = 0; m < n; ++m) sums[m] += energies[m] - lone_energies_[species * n + m];
    reference += atomic_energies_[species];
  }
  for (int m = 0; m < n; ++m) sums[m] += reference;
}

void Engine::release_workspaces() {
  for (Flight& flight : flights_) flight.workspace.reset(), flight.under_way = false;
}

}  // namespace ccreact::cuda
