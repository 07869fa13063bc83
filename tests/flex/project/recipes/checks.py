import json
import re

from collection.flex.index import Index
from collection.flex.workspace import flex_workspace
from collection.llvm import LLVM_BIN, llvm
from collection.tflite.common import lite

from pkgeval import recipe, resolve, sh, text, tree

_KERNELS = "//tensorflow/core/kernels"


def _files(*labels):
    return [
        file
        for label in labels
        for file in resolve(flex_workspace()[label]).files
        if file.name.endswith(".cc")
    ]


def _by_operator(files):
    listed = (lite() / "delegates/flex/allowlisted_flex_ops.cc").read_text()
    index = Index(files)
    needs = {
        name: [file.name.removesuffix(".cc") for file in index.needed([name])]
        for name in re.findall(r'"(\w+)",', listed)
    }
    return text(json.dumps(needs))


@recipe
def kernels(ctx):
    """What the index says of each operator that the converter allows, and what the full build's objects say."""
    objects = resolve(flex_workspace()[f"{_KERNELS}:portable_tensorflow_kernels"]).linkage.files
    script = f"""
        mkdir "$out"
        cd "$objects"
        find . -name '*.o' | xargs {LLVM_BIN}/llvm-nm --print-file-name --extern-only --portability > "$out/symbols"
        find . -name '*.o' | xargs strings -f -n 2 | grep -E ': [A-Z_][A-Za-z0-9_]*$' > "$out/strings"
    """
    found = sh(script, root=llvm, objects=objects.named("objects"))
    needs = _by_operator(_files(f"{_KERNELS}:portable_core_ops", f"{_KERNELS}:portable_extended_ops"))
    return tree({"": found, "needs.json": needs})
