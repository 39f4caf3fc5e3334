import random
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from evalspec.result import read_document
from evalspec.signoff import ssh
from evalspec.signoff.statement import Envelope, predicate_of, statement_text
from tests.kit import ROOT, cli
from tests.signoff.kit import POOR, file_of, prepare, refused, sign, team, verify


@pytest.fixture(autouse=True)
def one_team(in_a_scratch_folder):
    prepare({"product": team("lead")})


def made(decision="approved", minutes=-60, key="lead", **changes):
    """A sign-off from another machine, dated some minutes from now."""
    document, time = read_document("result.json"), (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat()
    predicate = predicate_of(document, "product", "lead@example.com", decision, time).model_copy(update=changes)
    text, path = statement_text(document, predicate), Path(f"sent ({len(list(Path().glob('sent*')))}).json")
    path.write_bytes(Envelope(statement=text, signature=key and ssh.sign(text, Path(key))).to_bytes())
    return path


def take(*files):
    return cli("sign", "result.json", *(f"--import={file}" for file in files))


def stored():
    return {path: path.read_bytes() for path in Path().glob("signoffs/*")}


def not_taken(words, *files):
    before, ran = stored(), take(*files)
    assert (ran.code, stored()) == (2, before) and words in ran.err, ran
    return ran.err


def test_a_file_is_copied_as_it_is_and_may_be_imported_twice():
    file = made(comment="Fine\x1b[2J")
    ran = take(file)
    assert "Approved for product by lead@example.com" in ran.out and "\x1b" not in ran.out
    assert "on file already" in take(file).out
    assert list(stored().values()) == [file.read_bytes()] and verify().code == 0


def test_a_file_for_another_result_is_refused():
    file = made()
    prepare({"product": team("lead")}, rows=POOR)
    not_taken("digest", file)


def test_no_changed_byte_of_a_statement_is_taken():
    file = made()
    content = file.read_bytes()
    for at in random.Random(16).sample(range(content.index(b"_type"), content.index(b'"signature"') - 4), 20):
        file.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        not_taken("damaged", file)


@pytest.mark.parametrize(("file", "words"), [("lost", "no such file"), ("specs", "no such"), ("rows.csv", "damaged")])
def test_all_files_are_taken_or_none(file, words):
    not_taken(words, made(), file)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"team": "../../up"}, "no team"),
        ({"signer": " "}, "empty"),
        ({"setting": {"cutoff": 0.2}}, "another verdict, setting or model"),
        ({"minutes": 10}, "future"),
        ({"time": "9999-12-31T23:59:59-23:00"}, "future"),
        ({"time": "2026-01-01T10:00:00"}, "no time with a zone"),
        ({"time": "soon"}, "no time with a zone"),
    ],
)
def test_a_false_statement_is_refused_though_it_is_signed(changes, words):
    not_taken(words, made(**changes))


def test_a_name_that_is_a_path_stays_inside_the_folder():
    file = made(signer="../../up")
    before = set(Path().rglob("*"))
    assert "not an owner" in take(file).err
    assert set(Path().rglob("*")) - before == {Path("signoffs"), *stored()} and len(stored()) == 1
    refused("needs an approval")


@pytest.mark.parametrize(
    ("approval", "words"),
    [
        ({"minutes": -90}, "not later"),
        ({"time": "2026-01-01T13:00:00+02:00"}, "not later"),
        ({"time": "2026-01-01T12:00:00Z"}, "not later"),
        ({"key": "stranger"}, "same key"),
        ({"key": None}, "same key"),
        ({"key": None, "signer": "LEAD@example.com", "team": "Product"}, "same key"),
    ],
)
def test_only_a_later_approval_by_the_same_key_undoes_a_rejection(approval, words):
    take(made("rejected", -70, **({"time": "2026-01-01T12:00:00+00:00"} if "time" in approval else {})))
    not_taken(words, made(**approval))
    refused("rejected by lead")
    assert "in place of an earlier rejection" in take(made()).out and verify().code == 0


@pytest.mark.parametrize("key", [None, "lead"])
def test_an_unsigned_rejection_is_never_replaced(key):
    take(made("rejected", key=None))
    not_taken("unsigned", made(minutes=-1, key=key))


def test_a_damaged_decision_is_never_replaced():
    take(made("rejected"))
    file_of("lead").write_text("{")
    not_taken("may have been a rejection", made(minutes=-1))


def test_a_refused_rejection_can_still_stop_the_release():
    take(made())
    rejection = made("rejected", -1, key="stranger")
    not_taken("under a new name", rejection)
    shutil.copy(rejection, "signoffs")
    refused("rejected by lead")


def test_of_two_files_the_later_holds_in_either_order():
    files = [made("approved", -9), made("rejected", -5)]
    for order in (files, files[::-1]):
        assert take(*order).code == 0
        refused("rejected by lead")
        shutil.rmtree("signoffs")


def test_an_approval_from_a_fast_clock_does_not_undo_the_rejection_that_replaced_it():
    approval = made(minutes=4)
    assert (take(approval).code, sign("product", "lead", "--reject").code) == (0, 0)
    not_taken("not later", approval)


@pytest.mark.parametrize("option", ["--reject", "--team=product", "--comment="])
def test_no_option_changes_an_imported_decision(option):
    ran = cli("sign", "result.json", "--import", made(), option)
    assert (ran.code, stored()) == (2, {}) and "no other option" in ran.err


@pytest.mark.parametrize("version", ["1", "2"])
def test_the_sign_offs_of_earlier_formats_are_imported(version):
    folder = ROOT / "tests/formats" / version
    shutil.copy(folder / "result.json", "result.json")
    files = sorted((folder / "signoffs").iterdir())
    assert take(*files).code == 0 and sorted(path.name for path in stored()) == [file.name for file in files]
