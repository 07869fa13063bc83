"""What a build with the option `flex_models` compiles of TensorFlow's operators."""

from collections.abc import Iterable

from pkgeval import Artifact, Context, RecipeError, Source, did_you_mean, recipe, resolve, text
from recipes.flex.index import Index, names_in
from recipes.flex.models import read_model

# TensorFlow calls a model's other subgraphs as functions, which it makes of these. The last is in the files that
# also register a function's arguments and results.
_FOR_FUNCTIONS = ("Const", "Identity", "NoOp", "_ListToArray")
_IN_THE_RUNTIME = ("UnwrapDatasetVariant", "WrapDatasetVariant")

# A few names are no constants by C++'s rules. In this form the compiler works them out all the same.
_FILTER = """\
#include <string_view>
#include "tensorflow/core/framework/registration/registration.h"
#undef SHOULD_REGISTER_OP
#define SHOULD_REGISTER_OP(op) (__builtin_constant_p({0}) ? {0} : true)
#line 1
"""


@recipe
def _operators(ctx: Context) -> dict[str, str] | None:
    """Each with the name of a model that needs it; None stands for all."""
    if not (files := ctx.options["flex_models"]):
        return None
    operators: dict[str, str] = {}
    for file in files:
        names, subgraphs = read_model(file)
        operators |= dict.fromkeys([*names, *(_FOR_FUNCTIONS if names and subgraphs > 1 else ())], file.name)
    return operators


def selected(files: list[Artifact]) -> list[Artifact]:
    """Of the operators' definitions or their kernels, those that the models need, each registering no other."""
    if (operators := resolve(_operators)) is None:
        return files
    index = Index(file for file in files if isinstance(file, Source) and file.name.endswith(".cc"))
    for name, model in operators.items():
        if name not in index.operators and name not in _IN_THE_RUNTIME:
            raise RecipeError(
                f"'{model}' uses the operator {name!a}, which is not among those of flex for Android",
                hint=did_you_mean(name, index.operators),
            )
    return [_registering(file, names_in(file).intersection(operators)) for file in index.needed(operators)]


def _registering(file: Source, operators: Iterable[str]) -> Artifact:
    """A copy, since an option or a header of its own would cost the file a precompiled header too.

    It names only this file's operators, so that one more model compiles only what that model adds.
    """
    if "REGISTER" not in (code := file.read_text()):
        return file
    condition = " || ".join(f'std::string_view(op) == "{name}"' for name in sorted(operators))
    return text(_FILTER.format(condition or "false") + code).at(file.path)
