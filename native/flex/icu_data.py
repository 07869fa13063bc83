"""Writes ICU's converters as a data package, from the C array in which TensorFlow keeps them.

$parts are the pieces of that gzipped source. A package's entries are named after ICU's version, so they are
renamed for $version; the formats of converters and of their aliases have not changed.
"""

import gzip
import os
import re
from pathlib import Path

source = gzip.decompress(b"".join(path.read_bytes() for path in sorted(Path(os.environ["parts"]).iterdir())))
array = re.search(rb"(icudt\d\dl)_dat=\{ 0\.0, \{([\d,\s]*)\}", source)
assert array, "TensorFlow's ICU data has another form"
package = bytes(int(number[0]) for number in re.finditer(rb"\d+", array[2]))
Path(os.environ["out"]).write_bytes(
    package.replace(array[1] + b"/", f"icudt{os.environ['version']}l/".encode())
)
