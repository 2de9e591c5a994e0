// The Python module pyccreact._cuda. pyccreact/_cuda.pyi describes it.
#include <pybind11/stl.h>

#include "common/arguments.h"
#include "cuda/engine.h"

namespace ccreact::cuda {
namespace {

std::unique_ptr<Engine> create(const py::object& source, const py::dict& tensors,
                               const std::array<double, kSpecies>& atomic_energies, int device) {
  const Config config = read_config(source);
  py::list owners;
  const EnsembleView<float> members = read_tensors<float>(config, tensors, owners);
  const py::gil_scoped_release released;
  return std::make_unique<Engine>(config, members, atomic_energies, device);
}

py::tuple evaluate(Engine& engine, const Array<int32_t>& numbers, const Array<double>& positions,
                   const Array<int64_t>& offsets) {
  const Batch batch = read_batch(numbers, positions, offsets);
  const int64_t n_atoms = batch.n_atoms(), three = 3;
  Array<double> energies({batch.n_molecules, int64_t(engine.n_members())});
  Array<double> forces({n_atoms, three}), spreads({n_atoms, three}), clearances(n_atoms);
  const Results results{energies.mutable_data(), forces.mutable_data(), spreads.mutable_data(),
                        clearances.mutable_data()};
  {
    const py::gil_scoped_release released;
    engine.evaluate(batch, results);
  }
  return py::make_tuple(energies, forces, spreads, clearances);
}

void translate_failure(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const DeviceFailure& error) {
    py::set_error(py::module_::import("pyccreact.errors").attr("DeviceError"), error.what());
  }
}

}  // namespace

PYBIND11_MODULE(_cuda, module) {
  translate_errors();
  py::register_local_exception_translator(translate_failure);
  module.def("require_device", &require_device, py::arg("device"));
  py::class_<Engine>(module, "Engine", py::module_local())
      .def(py::init(&create), py::arg("config"), py::arg("tensors"), py::arg("atomic_energies"),
           py::kw_only(), py::arg("device") = 0)
      .def("evaluate", &evaluate, py::arg("numbers"), py::arg("positions"), py::arg("offsets"));
}

}  // namespace ccreact::cuda
