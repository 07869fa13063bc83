"""What stands for `android_binary`: upstream's app, with the OpenCL delegate, a version, and leave to open drivers."""

from pkgeval import Context, android, bazel, context, recipe
from recipes.hexagon import FASTRPC_LIBRARIES, skeletons_by_abi
from recipes.opencl import opencl_delegate
from recipes.tflite.common import VERSION
from recipes.tflite.gpu import OPENCL_LIBRARIES

LAUNCH = android.Launch(
    activity="org.tensorflow.lite.benchmark.BenchmarkModelActivity",
    extra="args",
    files=["--graph"],
    tags=["tflite"],
    success="Inference timings in us",
)


def benchmark_app(target: "bazel.Target") -> android.Apk:
    @recipe
    def native(ctx: Context) -> list[object]:
        return [file for dep in target.deps("deps") for file in dep.linkage.shared]

    major, minor, patch = map(int, VERSION.split("."))
    hexagon = context().options["hexagon"]
    return android.apk(
        manifest=target.files("manifest")[0],
        srcs=target.files("srcs"),
        native=[native, opencl_delegate],
        extracted=skeletons_by_abi() if hexagon else {},
        uses_native_libraries=[*OPENCL_LIBRARIES, *(FASTRPC_LIBRARIES if hexagon else [])],
        version_code=major * 10_000 + minor * 100 + patch,
        version_name=VERSION,
        launch=LAUNCH,
    )
