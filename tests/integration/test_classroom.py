"""Sixty visitors on one launch file. `benchmarks/classroom.py` measures the same on a large file."""

from concurrent.futures import ThreadPoolExecutor

import psutil

from nbcore.io.writers import serialize_csv
from tests.support.browser import run_server
from tests.support.synthetic import generate_messages
from tests.support.websocket_visitor import WebSocketVisitor


def test_sixty_visitors_share_results_and_no_change_crosses(tmp_path):
    path = tmp_path / "messages.csv"
    path.write_bytes(serialize_csv(generate_messages(5000, class_count=100)))
    with run_server(path) as (url, process), ThreadPoolExecutor(60) as executor:
        server = psutil.Process(process.pid)
        visitors = [WebSocketVisitor(url) for _ in range(58)]
        expected_text = visitors[0].open("decide").text
        initial_bytes = server.memory_info().rss

        teacher = WebSocketVisitor(url, 'view=Teach&example={"message":"zebra"}').open("explain").click("Teach it")
        taught_text = teacher.navigate_to("keep").text
        assert "1 edit" in taught_text
        experimenter = WebSocketVisitor(url, "alpha=0.01").open("decide")
        assert experimenter.text != expected_text

        assert set(executor.map(lambda visitor: visitor.open("decide").text, visitors)) == {expected_text}
        assert "1 edit" not in visitors[1].navigate_to("keep").text
        assert teacher.open("keep").text == taught_text
        # Without sharing, each visitor adds about 25 MB, up to LAUNCH_RESULTS_BUDGET_BYTES.
        assert server.memory_info().rss - initial_bytes < 250e6
        for visitor in (*visitors, teacher, experimenter):
            visitor.close()
