"""The environment variables that the dashboard reads."""

import os

# The absolute path of the file to open at startup.
START_FILE_ENV_VAR = "NBEXPLAIN_FILE"
# The setting overrides, as a JSON object.
START_SETTINGS_ENV_VAR = "NBEXPLAIN_SETTINGS"
# The memory budget of all workspaces together, in megabytes. The user sets this one.
MEMORY_BUDGET_ENV_VAR = "NBEXPLAIN_MEMORY_MB"
# The access token that visitors need. The user may set it; by default it is random.
ACCESS_TOKEN_ENV_VAR = "NBEXPLAIN_TOKEN"
# "1" to serve other computers without a token, as `--public` does.
PUBLIC_ENV_VAR = "NBEXPLAIN_PUBLIC"
# The URL at which other computers reach the dashboard, without the token.
SHARED_URL_ENV_VAR = "NBEXPLAIN_SHARED_URL"


def is_public_server() -> bool:
    """Return whether `PUBLIC_ENV_VAR` is "1" or "true"."""
    return os.environ.get(PUBLIC_ENV_VAR, "").lower() in ("1", "true")
