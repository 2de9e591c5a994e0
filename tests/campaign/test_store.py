import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import dataset_builder
from dataset_builder.campaign.entry import to_json
from dataset_builder.campaign.lock import has_driver, sole_driver
from dataset_builder.campaign.progress import status
from dataset_builder.campaign.store import FILE_NAME, StorageError, Store
from pyccreact.errors import FileFormatError, InputError
from tests.campaign.samples import labelled, pending


def test_a_whole_label_reads_back_exactly(store):
    entry = pending(1.3)
    entry = replace(entry, label=dataset_builder.label(entry.structure.atoms()))
    assert entry.label.restricted is not None
    store.add([entry])
    [stored] = store.entries()
    assert to_json(stored) == to_json(entry)
    assert stored.structure.key == entry.structure.key
    assert stored.label.training is stored.label.restricted


def test_a_label_is_neither_queued_again_nor_replaced(store):
    entry = pending(0.7)
    assert store.add([entry, entry]) == [entry]
    store.add([labelled(entry, -31.0)])
    assert store.add([entry, labelled(entry, -5.0), replace(entry, failure="crashed")]) == []
    assert store.pending() == []
    assert [each.label.energy for each in store.entries()] == [-31.0]
    assert len(store.add([replace(entry, level="pbe0")])) == 1


def test_entries_come_in_the_order_that_they_finished_across_pages(store):
    entries = [pending(0.5 + n / 1000) for n in range(1100)]
    store.add(entries)
    store.add(map(labelled, entries[:49:-1]))
    keys = [entry.structure.key for entry in entries]
    assert [entry.structure.key for entry in store.entries()] == keys[:49:-1]
    assert [entry.structure.key for entry in store.pending()] == keys[:50]


def test_a_batch_is_stored_whole_or_not_at_all(store):
    def interrupted():
        yield pending(0.7)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.add(interrupted())
    assert store.pending() == []


def test_only_failures_are_tried_again(store):
    rejected = labelled(pending(1.2), reason="mixed symmetry: dz")
    store.add([replace(pending(0.7), failure="timed out: over 1 s"), rejected])
    store.forget_failures()
    assert [entry.structure.key for entry in store.pending()] == [pending(0.7).structure.key]
    assert [entry.state for entry in store.entries()] == ["rejected"]


def test_status_counts_reasons_and_scales_the_time_left_by_the_time_taken(store):
    store.add(labelled(pending(0.5 + n / 100)) for n in range(60))
    store.add(labelled(pending(2 + n), reason=f"spin spread: {n}") for n in range(20))
    store.add([replace(pending(30), failure="crashed: it did"), *map(pending, range(31, 41))])
    store.set_note("workers", 2)
    state = status(store.folder)
    level = state.levels["uccsdt"]
    assert (level.accepted, level.rejected, level.failed, level.pending) == (60, 20, 1, 10)
    assert level.reasons == {"crashed": 1, "spin spread": 20}
    assert (level.samplers, level.heavy_atoms) == ({"bonds": 60}, {"0": 60})
    assert level.core_hours * 3600 == pytest.approx(160)
    assert 15 < state.core_hours_left * 3600 <= 20  # ten left, and each took twice its estimate
    assert state.hours_left == pytest.approx(state.core_hours_left / 2)


def test_what_is_not_a_store_is_refused(tmp_path, store):
    with pytest.raises(InputError, match="holds no campaign"):
        Store(tmp_path)
    (tmp_path / FILE_NAME).write_text("not a database, " * 20)
    with pytest.raises(StorageError, match="not a database"):
        Store(tmp_path, create=True)
    with closing(sqlite3.connect(store.folder / FILE_NAME)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(FileFormatError, match="format version 2"):
        Store(store.folder)


def test_one_driver_to_a_folder(tmp_path):
    with sole_driver(tmp_path):
        assert has_driver(tmp_path)
        with pytest.raises(InputError, match="another driver"), sole_driver(tmp_path):
            pass
    assert not has_driver(tmp_path)
