"""Cache dependencies of in-memory table scoring."""

import pyarrow as pa

from nbcore.data.table import RawTable
from nbcore.settings import Settings
from nbcore.streaming.table_scoring import predict_table
from nbcore.training.study import Study


def test_predict_table_reencodes_only_when_vocabulary_changes():
    study = Study(b"label,text\nspam,free prize\nspam,free cash\nham,lunch today\nham,lunch soon\n")
    settings = Settings(label="label", kinds={"text": "text"}, test_size=0.0)
    table = RawTable(pa.table({"text": ["free free lunch"]}))

    def predict_with(**changes):
        return predict_table(table, study.get_model(settings.with_changes(**changes)), study.cache)

    baseline = predict_with()
    assert predict_with() is baseline
    smoothed = predict_with(alpha=5.0)
    assert (smoothed.batch is baseline.batch, smoothed.model.settings.alpha) == (True, 5.0)
    banned = predict_with(banned=("free",))
    assert [result.model.classes[result.predicted[0]] for result in (baseline, banned)] == ["spam", "ham"]
