#include <pybind11/pybind11.h>

#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
    module.doc() = "pyclust's compiled kernels. Private: use the estimators.";
    pyclust::bind_base(module);
    pyclust::bind_distance(module);
    pyclust::bind_mixture(module);
    pyclust::bind_mcdc(module);
    pyclust::bind_neighbors(module);
    pyclust::bind_roundtrip(module);
    pyclust::bind_ruletree(module);
    pyclust::bind_twostep(module);
}
