"""What a user is told when a cc rule is called wrongly, or its step fails."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ('src=glob("*.c")', ["cc.binary has no argument 'src'", "did you mean 'srcs'?"]),
        ('copts="-O3"', ["copts must be a list", "copts=['-O3']"]),
        ('srcs="*.c"', ["srcs takes files", "glob('*.c')"]),
        ('hdrs=["a.h"]', ["hdrs takes files", "file('a.h')"]),
        ('deps=[":zlib"]', ["deps takes", "':zlib'"]),
        ('deps=[file("main.c")]', ["deps takes", "prebuilt libraries go in srcs"]),
        ('defines={"A": 1}', ["defines must be a list, not dict"]),
        ("memory=2000", ["memory must map file names to MB"]),
        ('srcs=[file("src")]', ["'src'", "glob()"]),
    ],
)
def test_a_wrong_argument_is_named_with_its_line(cc_project, arguments, told):
    cc_project.write({"main.c": "", "src/a.c": ""})
    cc_project.app(arguments)
    message = cc_project.error()
    for words in [*told, "recipes/main.py:5"]:
        assert words in message


def test_an_undeclared_header_is_not_found(cc_project):
    cc_project.write({"main.c": '#include "lib/secret.h"\nint main(void) {}\n', "lib/secret.h": ""})
    cc_project.app('srcs=glob("*.c")')
    message = cc_project.error(code=1)
    assert "'lib/secret.h' file not found" in message
    assert "not declared" in message


def test_a_shared_library_with_an_undefined_symbol_does_not_link(cc_project):
    cc_project.write({"a.c": "int missing(void);\nint a(void) { return missing(); }\n"})
    cc_project.recipes('@recipe\ndef app(ctx):\n    return cc.shared_library(srcs=glob("a.c"))\n')
    assert "undefined symbol: missing" in cc_project.error(code=1)
