"""The T1 transformation, and the parts of the CCSD equations that are alike for every spin case.

With the singles folded into the Hamiltonian, the doubles obey the equations of CCD
(Koch et al., Chem. Phys. Lett. 228, 233; DePrince and Sherrill, JCTC 9, 2687).
"""

from dataclasses import dataclass

from dataset_builder.qm.hamiltonian import Channel
from dataset_builder.qm.tape import Tensor, contract


@dataclass(frozen=True)
class Dressed:
    """One spin's transformed quantities.

    Attributes:
        bare: The untransformed ones; B[Q,i,a] is the same in both.
        singles: t[i,a].
        occupied, virtual: The ket's occupied and the bra's virtual orbitals.
        oo, vo: B[Q,k,i], and B[Q,a,i] stored as [Q,i,a].
        fock_oo, fock_ov, fock_vv, fock_vo: Fock blocks, the last stored as [i,a].
        energy: This spin's share of the energy that is quadratic in the singles.
    """

    bare: Channel
    singles: Tensor
    occupied: Tensor
    virtual: Tensor
    oo: Tensor
    vo: Tensor
    fock_oo: Tensor
    fock_ov: Tensor
    fock_vv: Tensor
    fock_vo: Tensor
    energy: Tensor


def dress(bare: Channel, singles: Tensor, charge: Tensor) -> Dressed:
    """Transform one spin. `charge` is Σ B[Q,i,a] t[i,a] over both spins."""
    moved_o = contract("Qkc,ic->Qki", bare.ov, singles)
    moved_v = contract("Qac,ic->Qia", bare.vv, singles).packed()
    oo = bare.oo + moved_o
    fock_ov = contract("Q,Qkc->kc", charge, bare.ov) - contract("Qkl,Qlc->kc", moved_o, bare.ov)
    fock_oo = bare.fock_oo + contract("Q,Qki->ki", charge, oo)
    fock_oo = fock_oo - contract("Qkl,Qli->ki", moved_o, oo)
    fock_vv = bare.fock_vv + contract("Q,Qac->ac", charge, bare.vv)
    fock_vv = fock_vv - contract("Qla,Qlc->ac", moved_v, bare.ov)
    fock_vo = contract("Q,Qia->ia", charge, bare.ov) - contract("Qla,Qli->ia", moved_v, bare.oo)
    fock_vo = fock_vo + contract("ac,ic->ia", fock_vv, singles)
    return Dressed(
        bare=bare,
        singles=singles,
        occupied=bare.occupied + contract("pa,ia->pi", bare.virtual, singles),
        virtual=bare.virtual - contract("pi,ia->pa", bare.occupied, singles),
        oo=oo,
        vo=bare.ov + moved_v - contract("Qki,ka->Qia", oo, singles),
        fock_oo=fock_oo,
        fock_ov=fock_ov,
        fock_vv=fock_vv - contract("ka,kc->ac", singles, fock_ov),
        fock_vo=fock_vo - contract("ki,ka->ia", fock_oo, singles),
        energy=0.5 * contract("ia,ia->", fock_ov, singles),
    )


def hole_particle(holes: Dressed, particles: Dressed) -> Tensor:
    """The transformed (ki|ac) as [i,a,k,c], without ever transforming B[Q,a,c]."""
    bare = particles.bare
    mixed = contract("Qki,Qlc->likc", holes.oo, bare.ov)
    plain = contract("Qki,Qac->iakc", holes.oo, bare.vv)
    return plain - contract("la,likc->aikc", particles.singles, mixed).to("aikc->iakc")


def singles_residual(spin: Dressed, folded: Tensor, driven: Tensor) -> Tensor:
    """Ω[i,a], given the doubles summed against B (`folded`) and against `fock_ov` (`driven`)."""
    through_holes = contract("Qid,Qkd->ik", folded, spin.bare.ov)
    return (
        spin.fock_vo
        + driven
        + contract("Qid,Qda->ia", folded, spin.bare.vv)
        - contract("ik,ka->ia", through_holes, spin.singles)
        - contract("Qki,Qka->ia", spin.oo, folded)
    )


def screened_fock(spin: Dressed, folded: Tensor) -> tuple[Tensor, Tensor]:
    """The occupied and virtual Fock blocks as the doubles feel them."""
    return (
        spin.fock_oo + contract("Qkc,Qjc->kj", spin.bare.ov, folded),
        spin.fock_vv - contract("Qkb,Qkc->bc", folded, spin.bare.ov),
    )
