"""TensorFlow Lite's profiling libraries, from upstream's BUILD file and under its names."""

from pkgeval import Context, cc
from recipes.tflite.common import require_android, tflite_recipe
from recipes.tflite.workspace import upstream_library


@tflite_recipe
def time(ctx: Context) -> cc.Library:
    """The profilers' clock."""
    return upstream_library("/profiling:time")


@tflite_recipe
def memory_info(ctx: Context) -> cc.Library:
    """The process's use of memory."""
    return upstream_library("/profiling:memory_info")


@tflite_recipe
def profile_buffer(ctx: Context) -> cc.Library:
    """A buffer of profiling events."""
    return upstream_library("/profiling:profile_buffer")


@tflite_recipe
def profiler(ctx: Context) -> cc.Library:
    """The profiler that records events in a buffer. It is headers alone."""
    return upstream_library("/profiling:profiler")


@tflite_recipe
def atrace_profiler(ctx: Context) -> cc.Library:
    """The profiler that writes to Android's system trace."""
    require_android()
    return upstream_library("/profiling:atrace_profiler")


@tflite_recipe
def platform_profiler(ctx: Context) -> cc.Library:
    """The system's own profiler, where it has one."""
    return upstream_library("/profiling:platform_profiler")


@tflite_recipe
def profile_summarizer(ctx: Context) -> cc.Library:
    """Turns profiling events into tables of each operator's time."""
    return upstream_library("/profiling:profile_summarizer")
