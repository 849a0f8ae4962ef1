"""The slide with the dashboard's own URL. It carries the access token, so it is in no export."""

import segno
import streamlit as st

from pages._ui.widgets.markup import render_html

JOIN_TOPIC = "Try it yourself"


def render_join_slide(url: str) -> None:
    """Render `url` as a QR code and as text."""
    # Scanners need dark modules on a light ground, also in the dark theme.
    image_uri = segno.make_qr(url).png_data_uri(scale=24, dark="black", light="white")
    address, separator, query = url.partition("?")
    with st.container(key="slide"):
        render_html(
            '<h1 class="nb-question">{}</h1>'
            '<p class="nb-answer">Scan the code to open this dashboard. Your changes stay on your own screen.</p>'
            '<div class="nb-join"><img src="{}" alt="QR code of the address beside it">'
            "<p><b>{}</b><wbr><span>{}</span></p></div>",
            JOIN_TOPIC,
            image_uri,
            address,
            separator + query,
        )
