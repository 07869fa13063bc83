"""TensorFlow Lite's benchmark, from upstream's BUILD files: the app, its library, and the command."""

from pkgeval import Context, android, cc, resolve
from recipes.tflite.common import require_android, tflite_recipe
from recipes.tflite.workspace import upstream

BENCHMARK_MAIN = "/tools/benchmark:benchmark_model_main"


@tflite_recipe
def benchmark_model(ctx: Context) -> android.Apk:
    """TensorFlow Lite's benchmark APK."""
    return resolve(upstream("/tools/benchmark/android:benchmark_model"), android.Apk)


@tflite_recipe
def benchmark_jni(ctx: Context) -> cc.Linked:
    """libtensorflowlite_benchmark.so, the native half of the benchmark app."""
    require_android()
    return resolve(upstream("/tools/benchmark/android:libtensorflowlite_benchmark.so"), cc.Linked)


@tflite_recipe
def benchmark_model_cli(ctx: Context) -> cc.Linked:
    """The benchmark as a command."""
    return cc.binary(deps=[upstream(BENCHMARK_MAIN)])
