import runthrough as rt
from runthrough.grade.batch import batches_of
from support.grading import agent, caller, import_all, trace


def test_a_batch_is_limited_by_its_size_in_memory_however_well_it_compresses(tmp_path, monkeypatch):
    monkeypatch.setattr("runthrough.traces.parts.MAX_CONVERSATIONS", 20)
    monkeypatch.setattr("runthrough.grade.batch.BATCH_BYTES", 3_000_000)
    (tmp_path / "runthrough.yaml").write_text("name: long texts")
    traces = {f"t{n}": trace(caller(f"Hello {n}"), agent("word " * 20_000)) for n in range(60)}
    run = import_all(rt.open(tmp_path), traces)
    assert [len(parts) for parts in batches_of(run.folder)] == [1, 1, 1]
