"""Detection of model files, project files and pickles by their leading bytes."""

import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from nbcore.errors import InputError

MODEL_HEADER_MEMBER = "nbexplain.json"
_ZIP_LOCAL_HEADER_BYTES = 30
# The first member's name follows its local header, so even a truncated file can be identified.
_FIRST_MEMBER_NAME_SLICE = slice(_ZIP_LOCAL_HEADER_BYTES, _ZIP_LOCAL_HEADER_BYTES + len(MODEL_HEADER_MEMBER))
# The protocol marker of versions 2 to 5 and the usual first opcodes, or the start of an object in versions 0 and 1.
_PICKLE_PATTERN = re.compile(rb"\x80[\x04\x05]\x95|\x80[\x02\x03](?:c[\w.]+\n|[}\]][q(])|ccopy_reg\n_reconstructor\n")
PICKLE_PREFIX_BYTES = 1024


def reject_pickle(prefix: bytes) -> None:
    """Raise InputError, with the code that converts it, if `prefix` starts a pickle or a compressed joblib file."""
    # `wbits` accepts both the zlib and the gzip container.
    with suppress(zlib.error):
        prefix = zlib.decompressobj(wbits=zlib.MAX_WBITS | 32).decompress(prefix, PICKLE_PREFIX_BYTES)
    if _PICKLE_PATTERN.match(prefix):
        raise InputError(
            "The file is a pickle, which can run any code, so it is not opened. If it holds a scikit-learn model "
            "and you trust it, convert it in Python, and open the result:\n"
            # The semicolon keeps the code valid where the lines are joined.
            "import joblib, nbcore;\n"
            'nbcore.NaiveBayes.from_sklearn(joblib.load("model.pkl")).save("model.nbmodel")'
        )


def is_model_file(source: bytes | Path) -> bool:
    """Return whether `source`, file content or a path, starts like a model file or a project file."""
    if isinstance(source, Path):
        # A pipe can be read only once.
        if not os.path.isfile(source) or not os.access(source, os.R_OK):
            return False
        with source.open("rb") as file:
            source = file.read(_FIRST_MEMBER_NAME_SLICE.stop)
    return source.startswith(b"PK\x03\x04") and source[_FIRST_MEMBER_NAME_SLICE] == MODEL_HEADER_MEMBER.encode()
