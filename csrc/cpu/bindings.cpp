// The module pyccreact._cpu. Its interface is documented in pyccreact/_cpu.pyi.
#include <pybind11/stl.h>

#include <chrono>
#include <memory>
#include <optional>
#include <variant>

#include "common/arguments.h"
#include "cpu/dispatch.h"
#include "cpu/job.h"

namespace ccreact::cpu {
namespace {

// Lets Ctrl-C through, about ten times a second.
std::function<void()> signal_poll() {
  using Clock = std::chrono::steady_clock;
  return [last = Clock::now()]() mutable {
    if (Clock::now() - last < std::chrono::milliseconds(100)) return;
    last = Clock::now();
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals()) throw py::error_already_set();
  };
}

// Changed only under the GIL. A call takes what it needs from here before it releases the GIL, so
// concurrent calls share nothing that they write, and there is no lock for a fork to inherit.
template <class Real>
struct State {
  static constexpr size_t kKeptBytes = 64 << 20;  // a larger workspace is freed after its call

  Kernels<Real> kernels;
  std::shared_ptr<const Ensemble<Real>> ensemble{};
  std::vector<Workspace<Real>> idle{};

  // Calls work(job) without the GIL.
  template <class Work>
  void run(std::shared_ptr<const Ensemble<Real>> weights, int threads, Work work) {
    std::vector<Workspace<Real>> workspaces = std::exchange(idle, {});
    workspaces.resize(threads);
    {
      const py::gil_scoped_release unlocked;
      work(Job<Real>{*weights, Team{threads, signal_poll()}, workspaces});
    }
    if (workspaces[0].bytes() <= kKeptBytes) idle = std::move(workspaces);
  }
};

class Engine {
 public:
  Engine(const py::object& config, const py::dict& tensors, const PerSpecies& atomic_energies,
         const std::string& dtype, int threads, const std::optional<std::string>& name)
      : config_(read_config(config)),
        shapes_(config.attr("tensor_shapes")()),
        atomic_energies_(atomic_energies),
        threads_(threads) {
    const auto sets = instruction_sets();
    const auto chosen = std::find_if(sets.begin(), sets.end(),
                                     [&](const auto& set) { return !name || set.first == *name; });
    if (chosen == sets.end()) throw py::value_error("instruction set " + *name + " is unavailable");
    if (dtype != "float32" && dtype != "float64") throw py::value_error("unknown dtype " + dtype);
    if (threads < 1) throw py::value_error("threads must be at least 1");
    instruction_set = chosen->first;
    if (dtype == "float32") state_ = State<float>{chosen->second->float32};
    if (dtype == "float64") state_ = State<double>{chosen->second->float64};
    set_weights(tensors);
  }

  void set_weights(const py::dict& tensors) {
    std::visit([&](auto& state) { load(state, tensors); }, state_);
  }

  py::tuple evaluate(const Array<int32_t>& numbers, const Array<double>& positions,
                     const Array<int64_t>& offsets) {
    const Batch batch = read_batch(numbers, positions, offsets);
    return std::visit([&](auto& state) { return evaluate_in(state, batch); }, state_);
  }

  py::array hessian(const Array<int32_t>& numbers, const Array<double>& positions) {
    const py::ssize_t atoms = numbers.size();
    if (atoms > kMaxHessianAtoms) {
      throw BadStructure("a Hessian of " + std::to_string(atoms) + " atoms is past the limit of " +
                         std::to_string(kMaxHessianAtoms));
    }
    const int64_t ends[] = {0, atoms};
    const Array<int64_t> offsets(2, ends);
    const Batch molecule = read_batch(numbers, positions, offsets);
    Array<double> result({3 * atoms, 3 * atoms});
    const auto work = [&, out = result.mutable_data()](const auto& job) {
      job.hessian(molecule, out);
    };
    std::visit([&](auto& state) { state.run(state.ensemble, threads_, work); }, state_);
    return std::move(result);
  }

  py::dict weight_gradient(const Array<int32_t>& numbers, const Array<double>& positions,
                           const Array<int64_t>& offsets, const Array<double>& energy_weights,
                           const Array<double>& force_weights) {
    const Batch batch = read_batch(numbers, positions, offsets);
    if (energy_weights.size() != batch.n_molecules || force_weights.size() != positions.size()) {
      throw py::value_error("need one energy weight per molecule and three force weights per atom");
    }
    const double *energy = energy_weights.data(), *force = force_weights.data();
    return std::visit([&](auto& state) { return gradient_in(state, batch, energy, force); },
                      state_);
  }

  std::string instruction_set;

 private:
  template <class Real>
  void load(State<Real>& state, const py::dict& tensors) const {
    py::list owners;
    state.ensemble = std::make_shared<Ensemble<Real>>(
        config_, state.kernels, read_tensors<Real>(config_, tensors, owners), atomic_energies_);
  }

  template <class Real>
  py::tuple evaluate_in(State<Real>& state, const Batch& batch) const {
    const auto ensemble = state.ensemble;
    const py::ssize_t atoms = batch.n_atoms(), three = 3;
    Array<double> energies({py::ssize_t(batch.n_molecules), py::ssize_t(ensemble->members.size())});
    Array<double> forces({atoms, three}), forces_std({atoms, three}), clearances(atoms);
    const Predictions out{energies.mutable_data(), forces.mutable_data(), forces_std.mutable_data(),
                          clearances.mutable_data()};
    state.run(ensemble, threads_, [&](const Job<Real>& job) { job.evaluate(batch, out); });
    return py::make_tuple(energies, forces, forces_std, clearances);
  }

  template <class Real>
  py::dict gradient_in(State<Real>& state, const Batch& batch, const double* energy_weights,
                       const double* force_weights) const {
    const auto ensemble = state.ensemble;
    if (ensemble->members.size() != 1) throw py::value_error("need an engine of one member");
    Array<Real> flat(count_weights(config_));
    Real* next = flat.mutable_data();
    state.run(ensemble, threads_, [&](const Job<Real>& job) {
      job.weight_gradient(batch, energy_weights, force_weights, next);
    });
    py::dict tensors;
    MemberTensors<Real> unused{};
    for_each_tensor(config_, unused, [&](int block, const char* name, Real*, int size) {
      const py::str key(tensor_name(block, name));
      tensors[key] = Array<Real>(shapes_[key].cast<std::vector<py::ssize_t>>(), next, flat);
      next += size;
    });
    return tensors;
  }

  Config config_;
  py::dict shapes_;
  PerSpecies atomic_energies_;
  int threads_;
  std::variant<State<float>, State<double>> state_;
};

std::vector<std::string> instruction_set_names() {
  std::vector<std::string> names;
  for (const auto& set : instruction_sets()) names.push_back(set.first);
  return names;
}

}  // namespace

PYBIND11_MODULE(_cpu, module) {
  using namespace py::literals;
  translate_errors();
  module.attr("MAX_ATOMS") = kMaxAtoms;
  module.attr("MAX_HESSIAN_ATOMS") = kMaxHessianAtoms;
  module.def("instruction_sets", instruction_set_names);
  py::class_<Engine>(module, "Engine", py::module_local())
      .def(py::init<py::object, py::dict, PerSpecies, std::string, int,
                    std::optional<std::string>>(),
           "config"_a, "tensors"_a, "atomic_energies"_a, py::kw_only(), "dtype"_a = "float32",
           "threads"_a = 1, "instruction_set"_a = py::none())
      .def_readonly("instruction_set", &Engine::instruction_set)
      .def("set_weights", &Engine::set_weights, "tensors"_a)
      .def("evaluate", &Engine::evaluate, "numbers"_a, "positions"_a, "offsets"_a)
      .def("hessian", &Engine::hessian, "numbers"_a, "positions"_a)
      .def("weight_gradient", &Engine::weight_gradient, "numbers"_a, "positions"_a, "offsets"_a,
           "energy_weights"_a, "force_weights"_a);
}

}  // namespace ccreact::cpu
