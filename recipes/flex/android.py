"""The flex delegate on Android, with TensorFlow's portable runtime and kernels compiled from source."""

from pkgeval import Context, android, cc, resolve
from recipes.flex.workspace import flex_workspace
from recipes.tflite.common import require_android, tflite_recipe
from recipes.tflite.workspace import LITE


@tflite_recipe
def benchmark_model_plus_flex(ctx: Context) -> android.Apk:
    """The benchmark APK with TensorFlow's own operators: all, or those of the option flex_models."""
    return resolve(flex_workspace()[f"{LITE}/tools/benchmark/android:{ctx.name}"], android.Apk)


@tflite_recipe
def flex_delegate(ctx: Context) -> cc.Library:
    """The delegate that runs TensorFlow's own operators. A program that links it applies it where needed."""
    require_android()
    return resolve(flex_workspace()[f"{LITE}/delegates/flex:delegate"], cc.Library)
