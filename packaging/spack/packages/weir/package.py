# UNTESTED: Spack has never run this recipe.
#
#   spack repo add packaging/spack && spack install weir
from pathlib import Path

from spack.package import CMakePackage, depends_on, license, variant, version, when

CHECKOUT = Path(__file__).resolve().parents[4]


class Weir(CMakePackage):
    """Finds out why I/O on an HPC cluster is slow, and makes it fast."""

    git = CHECKOUT.as_uri()

    license("MIT")

    version("main", branch="main")

    variant("run", default=True, description="weir run and weir mem")
    variant("logs", default=True, description="weir logs")
    variant("tune", default=True, description="weir tune")
    variant("train", default=False, when="+tune", description="weir tune train")
    variant("pool", default=False, description="weir pool; serve needs the system's nbdkit")

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("liburing")

    with when("+run"):
        depends_on("mpi")
        depends_on("isa-l")
        depends_on("libfuse@3:")

    with when("+logs"):
        depends_on("duckdb@0.10.3:")
        depends_on("libdeflate")
        depends_on("libarchive")
        depends_on("zlib-api")
        depends_on("bzip2")

    depends_on("jansson@2.13:", when="+tune")
    depends_on("xgboost@1.6:", when="+train")

    with when("+pool"):
        depends_on("jansson@2.13:")
        depends_on("isa-l")
        depends_on("zlib-api")

    def cmake_args(self):
        parts = ("run", "logs", "tune", "pool")
        args = [self.define_from_variant(f"WEIR_{part.upper()}", part) for part in parts]
        args += [self.define("WEIR_TESTS", False), self.define("WEIR_BUNDLE", False)]
        if self.spec.satisfies("+run"):
            args.append(self.define("WEIR_MPICC", self.spec["mpi"].mpicc))
        return args
