"""State of the Hand-outs page."""

from dataclasses import dataclass


@dataclass
class HandoutsPageState:
    """Options of the downloads and of the shareable URL."""

    downloads_include_rows: bool = False
    downloads_include_all_terms: bool = False
    # The URL path of the page that the link opens.
    url_page: str = "present"
    url_includes_names: bool = False
    url_includes_example: bool = False
    url_includes_token: bool = True
