"""The check of a model file that an anonymous visitor uploads."""

from nbcore.environment import is_public_server
from nbcore.errors import InputError
from nbcore.io.signatures import is_model_file
from nbcore.persistence.archive import open_model_archive
from nbcore.persistence.model_header import read_model_header
from nbcore.text.sklearn_tokenizer import DEFAULT_TOKEN_PATTERN


def check_uploaded_model(data: bytes) -> None:
    """Raise InputError if the server is public and `data` is a model file with a custom `token_pattern`.

    A regular expression can take exponential time, and `re` has no timeout and blocks every session meanwhile.
    """
    if not is_public_server() or not is_model_file(data):
        return
    with open_model_archive(data) as archive:
        record = read_model_header(archive).sklearn
    if record and record.analyzer and record.analyzer.token_pattern != DEFAULT_TOKEN_PATTERN:
        raise InputError(
            "This model has its own token_pattern, which a public server does not run; "
            "open it on your own computer with nbexplain."
        )
